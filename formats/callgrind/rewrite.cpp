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
  Rewriter(const Job& job, Input& input, Attributor::Memory& memory, const std::string& object)
      : input_(input),
        reader_(input, memory.names, job.diagnostics),
        layout_(reader_.header().layout),
        attributor_(job, memory, reader_.header(), object),
        writer_(memory.names, layout_) {}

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
    return attributor_.finish(input_.name());
  }

 private:
  void handle(const Block& block) {
    if (block.kind == Block::Kind::kHeader) {
      attributor_.follow_header(block);
      return writer_.copy(block);
    }
    const BlockFacts facts = attributor_.learn(block);
    const bool changes = attributor_.changes(block, facts);
    // A last block that is copied may be cut off, so that nothing can be added after it.
    if (!changes && block.ends_body) {
      if (const auto calls = take_tail_calls(); !calls.empty()) writer_.write({}, {}, calls);
    }
    if (!changes && writer_.prepare_copy(block)) {
      attributor_.leave(block, facts);
      return writer_.copy(block);
    }
    Plan plan = attributor_.plan(block, facts);
    if (plan.is_split) find_crossings(plan, layout_, reader_.has_jumps(), graph_of(block, plan));
    attributor_.split_off_inlined(block, facts, plan);
    writer_.write(block, plan, block.ends_body ? take_tail_calls() : std::vector<TailCall>());
  }

  TailCallGraph& graph_of(const Block& block, const Plan& plan) {
    const auto key =
        std::tuple(block.identity.function, block.identity.object, plan.entry.owner.function);
    return graphs_.try_emplace(key, plan.entry, layout_.events.size()).first->second;
  }

  std::vector<TailCall> take_tail_calls() {
    std::vector<TailCall> calls = attributor_.take_inlined_calls();
    for (auto& [function, graph] : std::exchange(graphs_, {})) {
      std::ranges::move(graph.finish(), std::back_inserter(calls));
    }
    return calls;
  }

  Input& input_;
  Reader reader_;
  const Layout& layout_;
  Attributor attributor_;
  Writer writer_;
  /// Of the functions that were split. Callgrind scatters some functions over several blocks, so a
  /// graph is complete only at the end of the body.
  std::map<std::tuple<NameId, NameId, NameId>, TailCallGraph> graphs_;
};

}  // namespace

Named rewrite_profile(const Job& job, Input& input, const std::string& object) {
  return until_right(job, input, [&](Attributor::Memory& memory) {
    return Rewriter(job, input, memory, object).run(job.destination.open(input.encoding()));
  });
}

}  // namespace jitfix::callgrind
