#include "callgrind/rewrite.h"

#include <span>

#include "callgrind/read/reader.h"
#include "callgrind/write/merged_profile.h"
#include "callgrind/write/writer.h"

namespace jitfix::callgrind {
namespace {

/// One pass over the profile.
class Rewriter {
 public:
  Rewriter(const Job& job, Input& input, Attributor::Memory& memory, const std::string& object)
      : input_(input),
        reader_(input, memory.names, job.diagnostics),
        attributor_(job, memory, reader_.header(), object),
        writer_(memory.names, reader_.header().layout) {}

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
      if (const auto calls = attributor_.take_added_calls(); !calls.empty()) {
        writer_.write({}, {}, calls);
      }
    }
    if (!changes && writer_.prepare_copy(block)) {
      attributor_.leave(block, facts);
      return writer_.copy(block);
    }
    const Plan& plan = attributor_.plan(block, facts, reader_.has_jumps());
    writer_.write(block, plan,
                  block.ends_body ? attributor_.take_added_calls() : std::vector<TailCall>());
  }

  Input& input_;
  Reader reader_;
  Attributor attributor_;
  Writer writer_;
};

Named merge_parts(const Job& job, Input& input, Attributor::Memory& memory,
                  const std::string& object) {
  Reader reader(input, memory.names, job.diagnostics);
  Attributor attributor(job, memory, reader.header(), object);
  MergedProfile merged(memory.names, reader.header().layout);
  reader.read([&](const Block& block) {
    if (block.kind == Block::Kind::kHeader) {
      attributor.follow_header(block);
      return merged.add_header_line(block);
    }
    const BlockFacts facts = attributor.learn(block);
    attributor.changes(block, facts);
    merged.add(block, attributor.plan(block, facts, reader.has_jumps()));
    if (!block.ends_body) return;
    for (const TailCall& call : attributor.take_added_calls()) merged.add(call);
  });
  merged.write(job.destination.open(input.encoding()));
  return attributor.finish(input.name());
}

}  // namespace

Named rewrite_profile(const Job& job, Input& input, const std::string& object) {
  return until_right(job, input, [&](Attributor::Memory& memory) {
    if (job.options.merge_parts) return merge_parts(job, input, memory, object);
    return Rewriter(job, input, memory, object).run(job.destination.open(input.encoding()));
  });
}

}  // namespace jitfix::callgrind
