#include "perf/data/mapping_plan.h"

#include <set>
#include <unordered_map>
#include <variant>

#include "perf/data/time_order.h"
#include "perf/perf.h"
#include "support/extent_map.h"

namespace jitfix::perf {
namespace {

/// What the kernel has said of some memory.
enum class Content : std::uint8_t { kNative, kData, kRunTimeCode };

/// The piece of the stub that perf will find mapped at some addresses.
struct MappedPiece {
  std::uint32_t piece = 0;
  Address origin = 0;  ///< The address that the piece's first byte would have.

  bool operator==(const MappedPiece&) const = default;
};

struct AddressSpace {
  ExtentMap<Content> kernel;
  ExtentMap<MappedPiece> mapped;
  bool has_headers = false;
  std::set<std::uint32_t> threads;  ///< Those that are known to be alive.
};

struct SampleEvent {
  std::uint64_t record = 0;
  std::uint64_t sample_type = 0;
  ProcessId process = 0;
  std::uint32_t thread = 0;
  When when;
  /// The frames, innermost first, and then other words that perf may look up.
  std::vector<Address> addresses;
  std::uint32_t frames = 0;
  bool is_unwound = false;
  bool is_in_kernel = false;
  Cost period = 1;
  std::string_view unit = {};
};
struct MemoryEvent {
  ProcessId process = 0;
  Extent extent;
  Content content = Content::kNative;
};
struct TaskEvent {
  std::uint32_t type = 0;
  TaskRecord task;
};
using Event = std::variant<SampleEvent, MemoryEvent, TaskEvent>;

class MappingPlanner {
 public:
  explicit MappingPlanner(const Job& job) : job_(job) {}

  MappingPlan run(Container& recording) {
    recording.read([&](const Record& record) {
      read(record, recording.events());
      plan_.record_bytes += record.bytes.size();
      ++records_;
    });
    order_.finish();
    std::ranges::stable_sort(plan_.mappings, {}, &AddedMapping::sample);
    if (is_unwound_) {
      plan_.room_below = [files = std::move(files_)](Address below, std::uint64_t size) {
        return room_below(files, below, size);
      };
    }
    return std::move(plan_);
  }

 private:
  static std::optional<Address> room_below(const ExtentMap<bool>& files, Address below,
                                           std::uint64_t size) {
    constexpr Address kFurthest = Address{1} << 29;
    for (Address end = below / 4096 * 4096; end >= size && below - end <= kFurthest;) {
      const auto file = files.find(extent_of(end - size, size));
      if (!file) return end - size;
      end = file->first.first / 4096 * 4096;
    }
    return std::nullopt;
  }

  void read(const Record& record, const EventTable& events) {
    if (record.type == Record::kSample) return read_sample(events.read_sample(record));
    if (record.type == Record::kFinishedRound) return order_.finish_round();
    if (record.type == Record::kMmap || record.type == Record::kMmap2) {
      const MmapRecord mmap = read_mmap(record);
      if (!mmap.extent.empty()) {
        order_.add(events.time_of(record),
                   MemoryEvent{mmap.process, mmap.extent, content_of(mmap)});
      }
    } else if (const auto task = read_task(record)) {
      order_.add(events.time_of(record), TaskEvent{record.type, *task});
    }
  }

  Content content_of(const MmapRecord& mmap) {
    if (has_no_image(mmap.object)) {
      return mmap.is_executable ? Content::kRunTimeCode : Content::kData;
    }
    files_.set(mmap.extent, true);
    if (!job_.options.load_addresses.given_base(mmap.object)) return Content::kNative;
    lookup_.coverage().add_object(mmap.object);
    return Content::kRunTimeCode;
  }

  void read_sample(const Sample& sample) {
    SampleEvent event{records_,
                      sample.stamp.sample_type,
                      sample.stamp.process,
                      sample.stamp.thread,
                      when_of(sample.stamp.time),
                      {},
                      0,
                      !sample.stack.empty(),
                      !sample.user_instruction,
                      sample.period,
                      sample.unit};
    std::vector<Address>& addresses = event.addresses;
    addresses.reserve(1 + sample.call_chain.size() / 8);
    sample.add_user_frames(addresses);
    event.frames = static_cast<std::uint32_t>(addresses.size());
    const auto add_if_covered = [&](std::uint64_t word) {
      if (job_.lookup.map().covers(word)) addresses.push_back(word);
    };
    // perf unwinds when it reads, so any word may turn out to be a return address.
    if (event.is_unwound) for_each_word(sample.registers, add_if_covered);
    for_each_word(sample.stack, add_if_covered);
    for_each_word(sample.branches, add_if_covered);
    is_unwound_ = is_unwound_ || event.is_unwound;
    order_.add(sample.stamp.sample_type != 0 ? sample.stamp.time.value_or(0) : 0, std::move(event));
  }

  void apply(const MemoryEvent& event) {
    AddressSpace& space = spaces_[event.process];
    space.kernel.set(event.extent, event.content);
    space.mapped.erase(event.extent);
    space.has_headers = false;
  }

  void apply(const TaskEvent& event) {
    const auto& [process, parent, thread] = event.task;
    AddressSpace& space = spaces_[process];
    const bool is_new_process = event.type == Record::kFork && process != parent;
    if (is_new_process) space = spaces_[parent];
    if (is_new_process || event.type == Record::kComm) space.threads.clear();
    space.threads.insert(thread);
    if (event.type != Record::kExit) return;
    // A process and its mappings outlive its main thread.
    space.threads.erase(thread);
    if (space.threads.empty() && thread == process && space.mapped.empty()) spaces_.erase(process);
  }

  void apply(const SampleEvent& sample) {
    AddressSpace& space = spaces_[sample.process];
    space.threads.insert(sample.thread);
    lookup_.begin_sample(1);
    lookup_.coverage().own_costs().weigh_samples(sample.unit, sample.period);
    answers_.clear();
    for (std::size_t index = 0; index < sample.addresses.size(); ++index) {
      if (index > 0 || sample.is_in_kernel) lookup_.pass_running_frame();
      const Address address = sample.addresses[index];
      const auto memory = space.kernel.find({address, address});
      if (memory && memory->second == Content::kNative) continue;
      const bool is_frame = index < sample.frames;
      if (!is_frame && !(memory && memory->second == Content::kRunTimeCode)) continue;
      const Answer answer =
          lookup_.at({address, sample.process, sample.when, std::nullopt, is_frame && index > 0});
      answers_.emplace_back(address, answer);
      if (is_frame && (answer || (memory && memory->second == Content::kRunTimeCode))) {
        lookup_.add_frame(answer, address);
      }
      if (is_frame && !answer && memory) note_unnamed(sample.process, address);
    }
    // What is left of dead code can overlap its successor, so a second round mends single
    // addresses.
    for (const bool is_exact : {false, true}) {
      const std::size_t before = plan_.mappings.size();
      std::for_each(answers_.rbegin(), answers_.rend(), [&](const auto& one) {
        ensure_mapped(sample, space, one.first, one.second, is_exact);
      });
      if (plan_.mappings.size() == before) break;
    }
  }

  void ensure_mapped(const SampleEvent& sample, AddressSpace& space, Address address,
                     const Answer& answer, bool is_exact) {
    const auto mapped = space.mapped.find({address, address});
    if (!answer) {
      if (!mapped) return;
      const Extent extent = is_exact ? Extent{address, address} : mapped->first;
      space.mapped.erase(extent);
      plan_.mappings.push_back(
          {sample.record, sample.sample_type, extent, 0, 0, AddedMapping::Kind::kAnonymous});
      return;
    }
    lookup_.coverage().add_mention();
    // perf looks a return address up as it is, even if the call was its function's last
    // instruction.
    const bool is_past_end = !answer.piece.contains(address);
    const MappedPiece wanted{static_cast<std::uint32_t>(plan_.stub.add(answer)),
                             answer.piece.first + (is_past_end ? 1 : 0)};
    if (sample.is_unwound && !std::exchange(space.has_headers, true)) {
      plan_.mappings.push_back(
          {sample.record, sample.sample_type, {}, 0, 0, AddedMapping::Kind::kHeaders});
    }
    if (mapped && mapped->second == wanted) return;
    const Extent extent = is_exact || is_past_end ? Extent{address, address} : answer.piece;
    space.mapped.set(extent, wanted);
    plan_.mappings.push_back(
        {sample.record, sample.sample_type, extent, extent.first - wanted.origin, wanted.piece});
  }

  void note_unnamed(ProcessId process, Address address) {
    constexpr std::size_t kEnough = 1000;
    std::vector<Address>& addresses = plan_.unnamed[process];
    if (addresses.size() < kEnough) addresses.push_back(address);
  }

  const Job& job_;
  Lookup& lookup_ = job_.lookup;
  MappingPlan plan_;
  TimeOrder<Event> order_{
      [this](const Event& event) { std::visit([this](const auto& one) { apply(one); }, event); }};
  std::unordered_map<ProcessId, AddressSpace> spaces_;
  ExtentMap<bool> files_;
  std::uint64_t records_ = 0;
  bool is_unwound_ = false;
  std::vector<std::pair<Address, Answer>> answers_;
};

}  // namespace

MappingPlan plan_mappings(const Job& job, Container& recording) {
  return MappingPlanner(job).run(recording);
}

}  // namespace jitfix::perf
