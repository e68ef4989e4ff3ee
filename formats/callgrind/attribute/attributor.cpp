#include "callgrind/attribute/attributor.h"

#include "callgrind/attribute/tail_calls.h"

namespace jitfix::callgrind {

Attributor::Attributor(const Job& job, KeptBetweenPasses& memory, const Header& header,
                       std::string_view object)
    : job_(job),
      coverage_(job.lookup.coverage()),
      classifier_(memory.classifier),
      layout_(header.layout),
      known_(memory.names, header, job.lookup, classifier_, job.options.load_addresses, object),
      namer_(memory.names, known_, job.lookup, object),
      inlined_(namer_, job.lookup.functions(), layout_),
      glue_(known_) {}

void Attributor::follow_header(const Block& block) {
  glue_.book_the_rest(coverage_);
  if (block.starts_part) coverage_.set_unit(layout_.events.front());
  known_.follow_header();
}

const Plan& Attributor::plan(const Block& block, bool jumps_recorded, PlanLists& lists) {
  const BlockFacts facts = learn(block);
  note_if_changed(block, facts);
  return plan(block, facts, jumps_recorded, lists);
}

const Plan* Attributor::plan_if_changed(const Block& block, bool jumps_recorded, PlanLists& lists) {
  const BlockFacts facts = learn(block);
  if (note_if_changed(block, facts)) return &plan(block, facts, jumps_recorded, lists);
  leave(block, facts);
  return nullptr;
}

BlockFacts Attributor::learn(const Block& block) {
  const BlockFacts facts = known_.learn(block);
  if (!block.self_costs.empty()) coverage_.own_costs().add_total(as_cost(block.self_costs.front()));
  if (facts.is_anonymous && !layout_.has_address) lacked_addresses_ = true;
  return facts;
}

bool Attributor::note_if_changed(const Block& block, const BlockFacts& facts) {
  const bool result = changes(block, facts, {known_, namer_, scanner_});
  if (result) coverage_.add_mention();
  return result;
}

const Plan& Attributor::plan(const Block& block, const BlockFacts& facts, bool jumps_recorded,
                             PlanLists& lists) {
  Plan& plan = plan_;
  make_plan(block, facts, {known_, namer_, scanner_}, lists, plan);
  classifier_.rely_on(facts.guess, plan.moved);
  book(block, facts, plan);
  if (job_.options.emit_elf) {
    for (const Answer& answer : plan.symbols) named_.symbols.add(answer);
  }
  if (plan.is_split) {
    const auto key =
        std::tuple(block.identity.function, block.identity.object, plan.entry.owner.function);
    find_crossings(plan, layout_, jumps_recorded,
                   graphs_.try_emplace(key, plan.entry).first->second);
  }
  if (job_.options.inlines_as_functions) inlined_.split_off(block, facts, plan);
  return plan;
}

void Attributor::book(const Block& block, const BlockFacts& facts, const Plan& plan) {
  const bool counts_unnamed =
      facts.is_anonymous && !(plan.moved.empty() && may_be_glue(block, facts));
  for (const Stretch& stretch : plan.stretches) {
    if (!stretch.attribution.verdict && !counts_unnamed) continue;
    coverage_.add(stretch.attribution.verdict, facts.address_of(stretch.addresses.first, layout_),
                  stretch.main_cost);
  }
}

std::vector<TailCall> Attributor::take_added_calls() {
  std::vector<TailCall> calls = inlined_.take_calls();
  for (auto& [function, graph] : std::exchange(graphs_, {})) {
    std::ranges::move(graph.finish(), std::back_inserter(calls));
  }
  return calls;
}

void Attributor::leave(const Block& block, const BlockFacts& facts) {
  classifier_.rely_on(facts.guess, {});
  if (facts.is_anonymous && !block.self_costs.empty() && !may_be_glue(block, facts)) {
    coverage_.add(job_.lookup.unnamed_in(known_.header().process), facts.entry_address(),
                  as_cost(block.self_costs.front()));
  }
}

bool Attributor::may_be_glue(const Block& block, const BlockFacts& facts) {
  return glue_.set_aside(block, facts.entry_address(),
                         job_.lookup.unnamed_in(known_.header().process));
}

Named Attributor::finish(std::string_view file) {
  glue_.book_the_rest(coverage_);
  if (lacked_addresses_) {
    job_.diagnostics.warn(
        "{}: has no instruction addresses, so code that was reached by a jump counts towards the "
        "function that was called; record with --dump-instr=yes --collect-jumps=yes for exact "
        "results",
        file);
  }
  if (known_.header().creator.starts_with("xtree")) {
    named_.obstacle =
        "an xtree in Callgrind's format has no addresses; in Massif's it has, so record with "
        "--xtree-memory-file=NAME.ms";
  }
  for (const std::string& object : known_.objects()) coverage_.add_object(object);
  return std::move(named_);
}

std::function<Rewritten(const Job&)> retry_if_misclassified(Pass pass) {
  return [pass = std::move(pass)](const Job& job) {
    const std::shared_ptr<KeptBetweenPasses> kept(
        new KeptBetweenPasses{{}, AddressClassifier(job.lookup.map())});
    Rewritten rewritten = pass(job, *kept);
    if (!kept->classifier.guesses_were_right()) {
      rewritten.again = [pass, kept](const Job& next) { return pass(next, *kept); };
    }
    return rewritten;
  };
}

}  // namespace jitfix::callgrind
