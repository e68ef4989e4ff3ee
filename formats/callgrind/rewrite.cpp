#include "callgrind/rewrite.h"

#include "callgrind/read/reader.h"
#include "callgrind/write/merged_profile.h"
#include "callgrind/write/writer.h"

namespace jitfix::callgrind {
namespace {

/// One pass over the profile.
class Rewriter {
 public:
  Rewriter(const Job& job, Input& input, KeptBetweenPasses& memory, const std::string& object)
      : input_(input),
        names_(memory.names),
        reader_(input, memory.names, job.diagnostics),
        attributor_(job, memory, reader_.header(), object) {}

  Named run(Output& output) {
    OrderedPipeline::ByLane<ChunkPlan> plans;
    OrderedPipeline::ByLane<ChunkOutput> outputs;
    OrderedPipeline pipeline;
    reader_.add_stages(pipeline);
    pipeline.then_in_order([&](OrderedPipeline::Lane lane) { plan_chunk(lane, plans[lane]); });
    pipeline.then_in_order(
        [&](OrderedPipeline::Lane lane) { writer_.write_chunk(plans[lane], outputs[lane]); });
    pipeline.then([&](OrderedPipeline::Lane lane) { outputs[lane].audit(); });
    pipeline.then_in_order(
        [&](OrderedPipeline::Lane lane) { output.write_through(outputs[lane].text()); });
    pipeline.run();
    reader_.finish();
    return attributor_.finish(input_.name());
  }

 private:
  void plan_chunk(OrderedPipeline::Lane lane, ChunkPlan& plan) {
    plan.clear();
    reader_.visit_blocks(lane, [&](const Block& block) { plan_block(block, plan); });
    while (names_handed_on_ < names_.size()) plan.new_names.push_back(&names_[names_handed_on_++]);
  }

  void plan_block(const Block& block, ChunkPlan& plan) {
    ChunkPlan::Step& step = plan.steps.emplace_back(ChunkPlan::Step{&block});
    if (block.kind == Block::Kind::kHeader) return attributor_.follow_header(block);
    step.is_planned =
        attributor_.plan_if_changed(block, reader_.has_jumps(), plan.lists) != nullptr;
    if (block.ends_body) step.added_calls = attributor_.take_added_calls();
  }

  Input& input_;
  const Names& names_;
  NameId names_handed_on_ = 0;
  Reader reader_;
  Attributor attributor_;
  Writer writer_;
};

Named merge_parts(const Job& job, Input& input, KeptBetweenPasses& memory,
                  const std::string& object) {
  Reader reader(input, memory.names, job.diagnostics);
  Attributor attributor(job, memory, reader.header(), object);
  MergedProfile merged(memory.names, reader.header().layout);
  PlanLists lists;
  reader.read([&](const Block& block) {
    if (block.kind == Block::Kind::kHeader) {
      attributor.follow_header(block);
      return merged.add_header_line(block);
    }
    lists.clear();
    merged.add(block, attributor.plan(block, reader.has_jumps(), lists));
    if (!block.ends_body) return;
    for (const TailCall& call : attributor.take_added_calls()) merged.add(call);
  });
  merged.write(job.destination.open(input.encoding()));
  return attributor.finish(input.name());
}

}  // namespace

Named rewrite_profile(const Job& job, KeptBetweenPasses& kept, const std::string& object) {
  Input& input = job.profile.input();
  if (job.options.merge_parts) return merge_parts(job, input, kept, object);
  return Rewriter(job, input, kept, object).run(job.destination.open(input.encoding()));
}

}  // namespace jitfix::callgrind
