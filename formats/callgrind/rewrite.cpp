#include "callgrind/rewrite.h"

#include <map>
#include <span>

#include "callgrind/attribute/crossings.h"
#include "callgrind/read/reader.h"
#include "callgrind/write/writer.h"

namespace jitfix::callgrind {
namespace {

/// One pass over the profile.
class Rewriter {
 public:
  Rewriter(const Job& job, Input& input, Names& names, AddressClassifier& classifier,
           const std::string& object)
      : job_(job),
        input_(input),
        reader_(input, names, job.diagnostics),
        layout_(reader_.header().layout),
        namer_(names, reader_.header(), job.resolver, classifier, object),
        placer_(namer_, reader_.header(), job.resolver, classifier, job.options.load_addresses),
        writer_(names, layout_) {}

  Named run(Output& output) {
    OrderedPipeline::ByLane<ChunkOutput> outputs;
    OrderedPipeline pipeline;
    reader_.add_stages(pipeline);
    pipeline.then_in_order([&](OrderedPipeline::Lane lane) {
      writer_.begin_chunk(outputs[lane]);
      reader_.visit_blocks(lane, [this](const Block& block) { handle(block); });
    });
    pipeline.then([&](OrderedPipeline::Lane lane) { outputs[lane].audit(); });
    pipeline.then_in_order(
        [&](OrderedPipeline::Lane lane) { output.write_through(outputs[lane].text()); });
    pipeline.run();
    reader_.finish();

    if (lacked_addresses_) {
      job_.diagnostics.warn(
          "{}: has no instruction addresses, so code that was reached by a jump counts towards the "
          "function that was called; record with --dump-instr=yes --collect-jumps=yes for exact "
          "results",
          input_.name());
    }
    for (const std::string& object : placer_.objects()) coverage_.add_object(object);
    return {std::move(coverage_), placer_.used_symbols()};
  }

 private:
  void handle(const Block& block) {
    if (block.kind == Block::Kind::kHeader) return handle_header(block);

    const bool changes = placer_.enter(block);
    if (placer_.is_anonymous() && !layout_.has_address) lacked_addresses_ = true;
    if (changes) coverage_.add_mention();
    // A last block that is copied may be cut off, so that nothing can be added after it.
    if (!changes && block.ends_body && !graphs_.empty()) write_tail_calls_as_a_block();
    if (changes || !writer_.prepare_copy(block)) return rewrite(block);

    writer_.copy(block);
    if (placer_.is_anonymous() && !block.self_costs.empty()) {
      coverage_.add({}, placer_.entry_address(), as_cost(block.self_costs.front()));
    }
  }

  void handle_header(const Block& block) {
    if (block.starts_part) coverage_.set_unit(layout_.events.front());
    namer_.follow_header();
    writer_.copy(block);
  }

  void rewrite(const Block& block) {
    writer_.begin_rewrite(block);
    entry_ = placer_.entry();
    is_split_ = false;
    stretches_.clear();

    // Added calls go before the blank line, or the torn line, that ends the block.
    auto tail = block.records.end();
    while (tail != block.records.begin() && std::prev(tail)->addresses.empty()) --tail;
    for (auto record = block.records.begin(); record != tail; ++record) write(*record);
    if (is_split_) {
      find_crossings(block, stretches_, layout_, placer_, reader_.has_jumps(), graph_of(block));
    }
    if (block.ends_body) write_tail_calls();
    for (auto record = tail; record != block.records.end(); ++record) write(*record);

    writer_.end_rewrite(block);
  }

  void write(const Record& record) {
    switch (record.kind) {
      case Record::Kind::kCosts: return write_costs(record);
      case Record::Kind::kCall:
      case Record::Kind::kJump:
      case Record::Kind::kConditionalJump: return write_transfer(record);
      case Record::Kind::kCaller:
        return writer_.write_caller(namer_.caller_named(record.target.function));
      case Record::Kind::kOther: return writer_.write_other(record.text);
    }
  }

  void write_costs(const Record& record) {
    const std::size_t known = stretches_.size();
    placer_.split(record, stretches_);
    for (const Stretch& stretch : std::span(stretches_).subspan(known)) {
      note_owner(stretch.attribution.owner);
      writer_.write_costs(stretch);
      if (stretch.attribution.verdict || placer_.is_anonymous()) {
        coverage_.add(stretch.attribution.verdict, placer_.address_of(stretch.addresses.first),
                      stretch.main_cost);
      }
    }
  }

  void write_transfer(const Record& transfer) {
    const OutputPosition site = placer_.place(transfer.from, transfer.file);
    const OutputPosition target = placer_.target_of(transfer);
    note_owner(site.owner);
    if (!transfer.is_jump()) {
      writer_.write_call(site, target, transfer);
    } else if (leaves_function(transfer, site, target)) {
      is_split_ = true;
    } else {
      writer_.write_jump(site, target, transfer);
    }
  }

  void note_owner(const Identity& owner) {
    if (owner.function != entry_.owner.function) is_split_ = true;
  }

  TailCallGraph& graph_of(const Block& block) {
    const auto key =
        std::tuple(block.identity.function, block.identity.object, entry_.owner.function);
    return graphs_.try_emplace(key, entry_, layout_.events.size()).first->second;
  }

  void write_tail_calls() {
    for (auto& [function, graph] : graphs_) {
      for (const TailCall& call : graph.finish()) writer_.write_tail_call(call);
    }
    graphs_.clear();
  }

  void write_tail_calls_as_a_block() {
    const Block without_costs;
    writer_.begin_rewrite(without_costs);
    write_tail_calls();
    writer_.end_rewrite(without_costs);
  }

  const Job& job_;
  Input& input_;
  Reader reader_;
  const Layout& layout_;
  Namer namer_;
  Placer placer_;
  Writer writer_;
  Coverage coverage_;
  bool lacked_addresses_ = false;
  /// Of the functions that were split. Callgrind scatters some functions over several blocks, so a
  /// graph is complete only at the end of the body.
  std::map<std::tuple<NameId, NameId, NameId>, TailCallGraph> graphs_;

  OutputPosition entry_;
  bool is_split_ = false;
  std::vector<Stretch> stretches_;
};

}  // namespace

Named rewrite_profile(const Job& job, Input& input, const std::string& object,
                      const std::function<Output&()>& open_output) {
  Names names;
  AddressClassifier classifier(job.resolver.map());
  auto used = Rewriter(job, input, names, classifier, object).run(open_output());
  if (classifier.answers_were_right()) return used;

  input.rewind();
  return Rewriter(job, input, names, classifier, object).run(open_output());
}

}  // namespace jitfix::callgrind
