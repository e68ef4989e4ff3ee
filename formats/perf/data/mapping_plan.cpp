#include "perf/data/mapping_plan.h"

#include <linux/perf_event.h>

#include <unordered_map>
#include <variant>

#include "perf/data/time_order.h"
#include "support/extent_map.h"
#include "symbolize/stack_walk.h"

namespace jitfix::perf {
namespace {

/// What the kernel has said of some memory.
enum class Content : std::uint8_t { kNative, kData, kRunTimeCode };

/// What jitfix has mapped perf of some addresses.
struct MappedPiece {
  std::uint32_t piece = 0;
  Address origin = 0;  ///< The address that the piece's first byte would have.

  bool operator==(const MappedPiece&) const = default;
};

struct AddressSpace {
  ExtentMap<Content> kernel;
  ExtentMap<MappedPiece> mapped;
  bool has_headers = false;
  std::optional<Nanoseconds> executed_at;
};

struct SampleEvent {
  std::uint64_t record = 0;
  std::uint64_t sample_type = 0;
  ProcessId process = 0;
  When when;
  /// The frames, innermost first, and then other words that perf may look up.
  std::vector<Address> addresses;
  std::uint32_t frames = 0;
  bool is_unwound = false;
};
struct MemoryEvent {
  ProcessId process = 0;
  Extent extent;
  Content content = Content::kNative;
};
struct TaskEvent {
  std::uint32_t type = 0;
  ProcessId process = 0;
  ProcessId parent = 0;
  Nanoseconds time = 0;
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
    } else if (record.type == Record::kFork || record.type == Record::kExit ||
               record.type == Record::kComm) {
      ByteReader body = record.body();
      const TaskEvent event{record.type, body.u32(), body.u32(), events.time_of(record)};
      // For a fork, the flag says that perf made it up, and copies no mappings.
      const bool has_flag = (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
      const bool matters =
          record.type == Record::kComm ? has_flag : !has_flag && body.u32() == event.process;
      if (matters) order_.add(event.time, event);
    }
  }

  Content content_of(const MmapRecord& mmap) {
    if (has_no_image(mmap.object)) {
      return mmap.is_executable ? Content::kRunTimeCode : Content::kData;
    }
    files_.set(mmap.extent, true);
    if (!job_.options.load_addresses.given_base(mmap.object)) return Content::kNative;
    plan_.coverage.add_object(mmap.object);
    return Content::kRunTimeCode;
  }

  void read_sample(const Sample& sample) {
    SampleEvent event{
        records_, sample.stamp.sample_type, sample.stamp.process, When::at(sample.stamp.time), {},
        0,        !sample.stack.empty()};
    std::vector<Address>& addresses = event.addresses;
    addresses.reserve(1 + sample.call_chain.size() / 8);
    bool is_user = false;
    for_each_word(sample.call_chain, [&](std::uint64_t word) {
      if (word >= PERF_CONTEXT_MAX) is_user = word == PERF_CONTEXT_USER;
      if (word < PERF_CONTEXT_MAX && is_user) addresses.push_back(word);
    });
    // With precise events, the chain begins a little after the sample's own address.
    const bool is_in_chain = !addresses.empty() && addresses.front() == sample.user_instruction;
    if (sample.user_instruction && !is_in_chain) {
      addresses.insert(addresses.begin(), *sample.user_instruction);
    }
    event.frames = static_cast<std::uint32_t>(addresses.size());
    const auto add_if_covered = [&](std::uint64_t word) {
      if (job_.resolver.map().covers(word)) addresses.push_back(word);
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
    AddressSpace& space = spaces_[event.process];
    if (event.type == Record::kComm) space.executed_at = event.time;
    if (event.type == Record::kExit && space.mapped.empty()) spaces_.erase(event.process);
    if (event.type != Record::kFork) return;
    space = spaces_[event.parent];
    space.executed_at.reset();
  }

  void apply(const SampleEvent& sample) {
    AddressSpace& space = spaces_[sample.process];
    StackWalk walk(job_.resolver, plan_.coverage, 1);
    answers_.clear();
    for (std::size_t index = 0; index < sample.addresses.size(); ++index) {
      const Address address = sample.addresses[index];
      const auto memory = space.kernel.find({address, address});
      if (memory && memory->second == Content::kNative) continue;
      const bool is_frame = index < sample.frames;
      if (!is_frame && !(memory && memory->second == Content::kRunTimeCode)) continue;
      const Answer answer = symbolize(
          {address, sample.process, sample.when, std::nullopt, is_frame && index > 0}, space);
      answers_.emplace_back(address, answer);
      if (is_frame && (answer || (memory && memory->second == Content::kRunTimeCode))) {
        walk.add(answer, address);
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

  /// Nothing that a process had before it ran another program is there afterwards.
  Answer symbolize(const Query& query, const AddressSpace& space) {
    Answer answer = job_.resolver.symbolize(query);
    if (answer.symbol == nullptr || !space.executed_at) return answer;
    const Processes& processes = job_.resolver.processes();
    const ProcessId owner = processes.owner_of(*answer.symbol);
    const bool is_inherited =
        owner != 0 && owner != query.process && !processes.outsiders().contains(owner);
    const bool is_older = job_.resolver.clock().is_verified() &&
                          !job_.resolver.clock().has_logs() && answer.symbol->loaded != 0 &&
                          answer.symbol->loaded < *space.executed_at;
    if (is_inherited || is_older) {
      answer = {job_.resolver.unnamed_in(query.process), {}, nullptr, answer.code, answer.code};
    }
    return answer;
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
    plan_.coverage.add_mention();
    // perf looks a return address up as it is, even if the call was its function's last
    // instruction.
    const bool is_past_end = !answer.code.contains(address);
    const MappedPiece wanted{static_cast<std::uint32_t>(plan_.stub.add(answer)),
                             answer.code.first + (is_past_end ? 1 : 0)};
    if (sample.is_unwound && !std::exchange(space.has_headers, true)) {
      plan_.mappings.push_back(
          {sample.record, sample.sample_type, {}, 0, 0, AddedMapping::Kind::kHeaders});
    }
    if (mapped && mapped->second == wanted) return;
    const Extent extent = is_exact || is_past_end ? Extent{address, address} : answer.code;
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
