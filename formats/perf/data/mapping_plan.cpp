#include "perf/data/mapping_plan.h"

#include <unordered_map>

#include "perf/data/address_space.h"

namespace jitfix::perf {
namespace {

class MappingPlanner {
 public:
  explicit MappingPlanner(const Job& job) : job_(job) {}

  MappingPlan run(Container& recording, bool has_rounds) {
    plan_.record_bytes =
        read_in_time_order(recording, has_rounds, lookup_.map(), [this](const TimedEvent& event) {
          std::visit([this](const auto& one) { apply(one); }, event);
        });
    return std::move(plan_);
  }

 private:
  AddressSpace& space_of(ProcessId process) {
    return spaces_.try_emplace(process, recent_).first->second;
  }

  Content content_of(const MemoryEvent& mmap) {
    if (has_no_image(mmap.object)) {
      return mmap.is_executable ? Content::kRunTimeCode : Content::kData;
    }
    plan_.was_injected = plan_.was_injected || base_name(mmap.object).starts_with("jitted-");
    plan_.files.set(mmap.extent, true);
    if (!job_.options.load_addresses.given_base(mmap.object)) return Content::kNative;
    lookup_.coverage().add_object(mmap.object);
    return Content::kRunTimeCode;
  }

  void apply(const MemoryEvent& event) {
    space_of(event.process).set_content(event.extent, content_of(event));
  }

  void apply(const TaskEvent& event) {
    const auto& [process, parent, thread] = event.task;
    AddressSpace& space = space_of(process);
    const bool is_new_process = event.type == Record::kFork && process != parent;
    if (is_new_process) space.inherit(space_of(parent));
    if (is_new_process || event.type == Record::kComm) {
      space.threads.clear();
      space.knows_all_threads = true;
    }
    space.threads.insert(thread);
    if (event.type != Record::kExit) return;
    // A process and its mappings outlive its main thread.
    space.threads.erase(thread);
    if (space.threads.empty() &&
        (space.knows_all_threads || (thread == process && !space.has_pieces()))) {
      spaces_.erase(process);
    }
  }

  void apply(const SampleEvent& sample) {
    AddressSpace& space = space_of(sample.process);
    space.threads.insert(sample.thread);
    plan_.is_unwound = plan_.is_unwound || sample.is_unwound;
    innermost_.reset();
    has_displaced_ = false;
    settle_all(sample, space, false);
    // Mapping one frame's function may have covered another frame of this sample, since dead code
    // can overlap its successor. Then each address is mapped by itself.
    if (has_displaced_) settle_all(sample, space, true);

    lookup_.begin_sample(1);
    lookup_.coverage().own_costs().weigh_samples(sample.unit, sample.period);
    if (!innermost_) return;
    const auto& [depth, verdict] = *innermost_;
    if (depth > 0 || sample.is_in_kernel) lookup_.pass_running_frame();
    lookup_.add_frame(verdict, sample.frames[depth]);
  }

  /// From the outside in, so that the running frame has the last word.
  void settle_all(const SampleEvent& sample, AddressSpace& space, bool is_exact) {
    const auto settled = [&](Address address, Use use) -> const Settled& {
      const Settled* known = space.settled(address, use, key_times(sample.when));
      return known != nullptr ? *known : settle(sample, space, address, use, is_exact);
    };
    for (const Address word : sample.words) settled(word, Use::kStackWord);
    for (std::size_t depth = sample.frames.size(); depth-- > 1;) {
      settled(sample.frames[depth], Use::kReturn);
    }
    for (std::size_t depth = 0; depth < sample.frames.size(); ++depth) {
      const Settled& frame =
          settled(sample.frames[depth], depth == 0 ? Use::kInstruction : Use::kReturn);
      if (!frame.is_run_time_code) continue;
      innermost_ = {depth, frame.verdict};
      break;
    }
  }

  /// Samples without a time are cached under kForever, which no real sample has.
  static Extent key_times(const When& when) {
    return when.is_known() ? when.times : Extent{kForever, kForever};
  }

  const Settled& settle(const SampleEvent& sample, AddressSpace& space, Address address, Use use,
                        bool is_exact) {
    const std::optional<Content> content = space.content_at(address);
    if (content == Content::kNative ||
        (use == Use::kStackWord && content != Content::kRunTimeCode)) {
      return space.settle(address, use, {Extent::everything()});
    }
    const Query query{address, sample.process, sample.when, std::nullopt, use == Use::kReturn};
    const Answer answer = lookup_.at(query);
    answer ? map_piece(sample, space, address, answer, is_exact)
           : unmap_piece(sample, space, address, is_exact);
    if (!answer && content && use != Use::kStackWord) note_unnamed(sample.process, address);
    return space.settle(
        address, use,
        {sample.when.is_known() ? lookup_.steady_times(query) : key_times(sample.when), answer,
         answer || content == Content::kRunTimeCode});
  }

  void unmap_piece(const SampleEvent& sample, AddressSpace& space, Address address, bool is_exact) {
    const auto mapped = space.piece_at(address);
    if (!mapped) return;
    const Extent extent = is_exact ? Extent{address, address} : mapped->first;
    has_displaced_ |= space.set_piece(extent, std::nullopt);
    plan_.mappings.push_back({sample.anchor, sample.process, extent});
  }

  void map_piece(const SampleEvent& sample, AddressSpace& space, Address address, Answer answer,
                 bool is_exact) {
    lookup_.coverage().add_mention();
    const bool shows_callees = job_.options.inlines_as_functions;
    if (shows_callees && answer.inlined != nullptr) {
      answer.symbol.reset();
      answer.frames = answer.frames.first(1);
      answer.piece = answer.extent;
    }
    // perf looks a return address up as it is, even if the call was the last instruction.
    const Extent extent = shows_callees ? answer.extent : answer.piece;
    const bool is_past_end = !extent.contains(address);
    MappedPiece wanted{static_cast<std::uint32_t>(plan_.stub.add(answer)),
                       answer.piece.first + (is_past_end ? 1 : 0),
                       is_exact || is_past_end ? Extent{address, address} : extent};
    const auto mapped = space.piece_at(address);
    if (mapped && mapped->second.piece == wanted.piece && mapped->second.origin == wanted.origin) {
      if (mapped->first == mapped->second.extent) return;
      // Hotspot misreads what is left of a mapping, so the rest is taken away and mapped anew.
      wanted.extent = mapped->first;
      plan_.mappings.push_back({sample.anchor, sample.process, wanted.extent});
    }
    has_displaced_ |= space.set_piece(wanted.extent, wanted);
    plan_.mappings.push_back({sample.anchor, sample.process, wanted.extent, wanted.piece,
                              wanted.extent.first - wanted.origin,
                              std::exchange(space.newly_mapped, {})});
  }

  void note_unnamed(ProcessId process, Address address) {
    constexpr std::size_t kEnough = 1000;
    std::vector<Address>& addresses = plan_.unnamed[process];
    if (addresses.size() < kEnough) addresses.push_back(address);
  }

  const Job& job_;
  Lookup& lookup_ = job_.lookup;
  MappingPlan plan_;
  RecentAddresses recent_;
  std::unordered_map<ProcessId, AddressSpace> spaces_;
  /// Of the current sample: its first frame of run-time code, and whether a new mapping has
  /// covered addresses that were settled.
  std::optional<std::pair<std::size_t, Verdict>> innermost_;
  bool has_displaced_ = false;
};

}  // namespace

MappingPlan plan_mappings(const Job& job, Container& recording, bool has_rounds) {
  return MappingPlanner(job).run(recording, has_rounds);
}

}  // namespace jitfix::perf
