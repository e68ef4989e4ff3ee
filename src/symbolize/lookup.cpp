#include "symbolize/lookup.h"

#include "support/error.h"

namespace jitfix {

Lookup::Lookup(std::shared_ptr<const Resolver> resolver, const NameRules& rules, Refresh refresh,
               Originals* originals)
    : resolver_(std::move(resolver)),
      originals_(originals),
      functions_(rules, originals),
      cache_(std::in_place, *resolver_, functions_),
      refresh_(std::move(refresh)) {}

void Lookup::count_own_costs() {
  stable_ = std::make_unique<StableNames>(originals_);
  stable_->cache.emplace(*resolver_, stable_->functions);
  coverage_.own_costs().turn_on();
}

void Lookup::add_source_function(const Query& query, Answer& answer) {
  const Answer stable = resolver_->resolve(query, *stable_->cache);
  answer.extent.narrow_to(stable.extent);
  if (stable.certainty >= Certainty::kInferred) {
    answer.source_function = stable.frames.front().function;
  }
}

Answer Lookup::at(const Query& query) {
  if (refresh_ && (may_be_stale_ || query.process != refreshed_for_)) refresh_for(query.process);
  Answer answer = resolver_->resolve(query, *cache_);
  if (answer && stable_) add_source_function(query, answer);
  if (answer.certainty == Certainty::kShared && resolver_->reuse() == Reuse::kError && !conflict_) {
    conflict_ = {query.instruction(), answer.function};
  }
  return answer;
}

void Lookup::refresh_for(std::optional<ProcessId> process) {
  refuse_conflict();
  may_be_stale_ = false;
  refreshed_for_ = process;
  std::shared_ptr<const Resolver> newest = refresh_(process);
  if (newest == resolver_) return;
  cache_.emplace(*newest, functions_);
  if (stable_) stable_->cache.emplace(*newest, stable_->functions);
  resolver_ = std::move(newest);
}

Verdict Lookup::unnamed_in(std::optional<ProcessId> process) const {
  return {.process_without_symbols = resolver_->processes().match({0, process}).without_symbols};
}

void Lookup::begin_stack(Cost cost) {
  if (!stack_.unplaced_in.empty()) {
    coverage_.add_unplaced(stack_.unplaced_in, stack_.cost, stack_.is_own);
  } else if (stack_.verdict) {
    coverage_.add(*stack_.verdict, stack_.address, stack_.cost, stack_.is_own);
  }
  if (stack_.is_sample) coverage_.own_costs().add_total(stack_.cost);
  stack_ = {cost};
}

void Lookup::begin_sample(Cost cost) {
  begin_stack(cost);
  stack_.is_sample = true;
}

Answer Lookup::name_frame(const Query& query) {
  const Answer answer = at(query);
  if (answer || query.memory == MemoryKind::kAnonymous) add_frame(answer, query.address);
  return answer;
}

void Lookup::add_frame(const Verdict& verdict, Address address) {
  if (verdict) coverage_.add_mention();
  if (stack_.verdict) return;
  stack_.verdict = verdict;
  stack_.address = address;
}

void Lookup::add_unplaced_frame(std::string_view object) {
  if (stack_.verdict) return;
  stack_.verdict.emplace();
  stack_.unplaced_in = object;
}

void Lookup::refuse_conflict() const {
  if (!conflict_) return;
  throw Error("several names claim address {:#x}: {}; --reuse auto, last or first would go on",
              conflict_->first, conflict_->second->name);
}

Coverage Lookup::finish() {
  refuse_conflict();
  begin_stack(0);
  return std::move(coverage_);
}

}  // namespace jitfix
