#include "perf/data/records.h"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include <array>
#include <bit>

namespace jitfix::perf {
namespace {

constexpr std::uint64_t kUsesFrequency = 1 << 10;
constexpr std::uint64_t kHasTrailers = 1 << 18;
constexpr std::uint64_t kUsesClockId = 1 << 25;
constexpr std::size_t kMmapWords = 9;
// Newer than some systems' headers.
constexpr std::uint64_t kDeferredContext = ~std::uint64_t{639};
constexpr std::uint64_t kHasBuildId = 1 << 14;
constexpr std::uint64_t kReadsLost = 1 << 4;
constexpr std::uint64_t kBranchIndex = 1 << 17;
constexpr std::uint64_t kBranchCounters = 1 << 19;

constexpr std::uint64_t kTrailer = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

std::uint64_t words_for(std::uint64_t present, std::uint64_t fields) {
  return static_cast<std::uint64_t>(std::popcount(present & fields));
}

/// A count that is too large for its record must not wrap around when it is multiplied.
std::string_view take_words(ByteReader& body, std::uint64_t count, std::uint64_t words_each = 1) {
  return body.bytes(std::min<std::uint64_t>(count, 1 << 16) * words_each * 8);
}

void skip_counters(ByteReader& body, std::uint64_t format) {
  const std::uint64_t counters = (format & PERF_FORMAT_GROUP) != 0 ? body.u64() : 1;
  take_words(body,
             words_for(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  take_words(body, counters, 1 + words_for(format, PERF_FORMAT_ID | kReadsLost));
}

/// perf's name for what an event counts.
std::string unit_of(std::uint32_t type, std::uint64_t config) {
  constexpr std::array kHardware = {"cycles",       "instructions", "cache-references",
                                    "cache-misses", "branches",     "branch-misses"};
  constexpr std::array kSoftware = {"nanoseconds", "nanoseconds", "page-faults",
                                    "context-switches"};
  // The upper half tells the kinds of core apart.
  const auto index = static_cast<std::uint32_t>(config);
  if (type == PERF_TYPE_HARDWARE && index < kHardware.size()) return kHardware.at(index);
  if (type == PERF_TYPE_SOFTWARE && index < kSoftware.size()) return kSoftware.at(index);
  return fmt::format("perf's event {}:{:#x}", type, config);
}

std::string with_header(std::uint32_t type, std::uint16_t misc, std::string_view body) {
  std::string record;
  append_number(record, type, 4);
  append_number(record, misc, 2);
  append_number(record, Record::kHeaderBytes + body.size(), 2);
  return record.append(body);
}

void append_padded(std::string& body, std::string_view text, std::size_t alignment) {
  body.append(text).append(align_up(text.size() + 1, alignment) - text.size(), '\0');
}

}  // namespace

void EventTable::add(ByteReader attribute, std::string_view ids) {
  const std::uint32_t type = attribute.u32();
  attribute.skip(4);
  const std::uint64_t config = attribute.u64();
  const std::uint64_t period = attribute.u64();
  Event event{attribute.u64(), attribute.u64()};
  const std::uint64_t flags = attribute.u64();
  const bool has_fixed_period = (flags & kUsesFrequency) == 0 && period != 0;
  const bool has_period = has_fixed_period || (event.sample_type & PERF_SAMPLE_PERIOD) != 0;
  event.unit = has_period ? unit_of(type, config) : "samples";
  event.period = has_fixed_period ? period : 1;
  event.has_trailers = (flags & kHasTrailers) != 0;
  if (attribute.rest().size() >= 48) {
    attribute.skip(24);
    event.branch_type = attribute.u64();
    event.user_registers = attribute.u64();
    attribute.skip(4);
    if ((flags & kUsesClockId) != 0) event.clock = static_cast<int>(attribute.u32());
  }
  for_each_word(ids, [&](std::uint64_t id) { by_id_[id] = events_.size(); });
  events_.push_back(event);
}

/// All events have their id at one place, counted from the front in samples and else from the end.
const EventTable::Event& EventTable::event_of(const Record& record) const {
  ByteReader body = record.body();
  if (events_.empty()) throw body.error("a record comes before the description of its event");
  const std::uint64_t type = events_.front().sample_type;
  const bool is_sample = record.type == Record::kSample;
  if (events_.size() == 1 || (type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) == 0 ||
      (!is_sample && !events_.front().has_trailers)) {
    return events_.front();
  }
  const std::uint64_t between =
      is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
  const std::uint64_t distance =
      (type & PERF_SAMPLE_IDENTIFIER) != 0 ? 0 : 8 * words_for(type, between);
  body.skip(is_sample ? distance : body.rest().size() - distance - 8);
  const auto found = by_id_.find(body.u64());
  return events_[found != by_id_.end() ? found->second : 0];
}

Sample EventTable::read_sample(const Record& record) const {
  const Event& event = event_of(record);
  const auto has = [&](std::uint64_t field) { return (event.sample_type & field) != 0; };
  ByteReader body = record.body();
  Sample sample;
  Stamp& stamp = sample.stamp;
  stamp.sample_type = event.has_trailers ? event.sample_type : 0;
  if (has(PERF_SAMPLE_IDENTIFIER)) stamp.id = body.u64();
  if (has(PERF_SAMPLE_IP)) sample.user_instruction = body.u64();
  if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
    sample.user_instruction.reset();
  }
  if (has(PERF_SAMPLE_TID)) {
    stamp.process = body.u32();
    stamp.thread = body.u32();
  }
  if (has(PERF_SAMPLE_TIME)) stamp.time = body.u64();
  if (has(PERF_SAMPLE_ADDR)) body.skip(8);
  if (has(PERF_SAMPLE_ID)) stamp.id = body.u64();
  if (has(PERF_SAMPLE_STREAM_ID)) stamp.stream = body.u64();
  if (has(PERF_SAMPLE_CPU)) stamp.cpu = body.u64();
  sample.period = has(PERF_SAMPLE_PERIOD) ? body.u64() : event.period;
  sample.unit = event.unit;
  if (has(PERF_SAMPLE_READ)) skip_counters(body, event.read_format);
  if (has(PERF_SAMPLE_CALLCHAIN)) sample.call_chain = take_words(body, body.u64());
  if (sample.call_chain.size() >= 16) {
    ByteReader end(sample.call_chain.substr(sample.call_chain.size() - 16), std::endian::little,
                   "");
    if (end.u64() == kDeferredContext) sample.cookie = end.u64();
  }
  if (has(PERF_SAMPLE_RAW)) body.skip(body.u32());
  if (has(PERF_SAMPLE_BRANCH_STACK)) {
    const std::uint64_t count = body.u64();
    take_words(body, words_for(event.branch_type, kBranchIndex));
    sample.branches = take_words(body, count, 3);
    take_words(body, count, words_for(event.branch_type, kBranchCounters));
  }
  if (has(PERF_SAMPLE_REGS_USER) && body.u64() != PERF_SAMPLE_REGS_ABI_NONE) {
    sample.registers = take_words(body, words_for(event.user_registers, ~std::uint64_t{0}));
  }
  if (has(PERF_SAMPLE_STACK_USER)) sample.stack = body.bytes(body.u64());
  if (!sample.stack.empty()) sample.stack = sample.stack.substr(0, body.u64());
  return sample;
}

Stamp EventTable::stamp_of(const Record& record) const {
  if (record.type == Record::kSample) return read_sample(record).stamp;
  const Event& event = event_of(record);
  Stamp stamp{event.has_trailers ? event.sample_type : 0};
  const auto has = [&](std::uint64_t field) { return (stamp.sample_type & field) != 0; };
  ByteReader body = record.body();
  body.skip(body.rest().size() - 8 * words_for(stamp.sample_type, kTrailer));
  if (has(PERF_SAMPLE_TID)) {
    stamp.process = body.u32();
    stamp.thread = body.u32();
  }
  if (has(PERF_SAMPLE_TIME)) stamp.time = body.u64();
  if (has(PERF_SAMPLE_ID)) stamp.id = body.u64();
  if (has(PERF_SAMPLE_STREAM_ID)) stamp.stream = body.u64();
  if (has(PERF_SAMPLE_CPU)) stamp.cpu = body.u64();
  if (has(PERF_SAMPLE_IDENTIFIER)) stamp.id = body.u64();
  return stamp;
}

Nanoseconds EventTable::time_of(const Record& record) const {
  const Nanoseconds time = stamp_of(record).time.value_or(0);
  return time == kForever ? 0 : time;
}

std::vector<Address> Sample::user_frames() const {
  std::vector<Address> frames(call_chain.size() / 8);
  call_chain.copy(reinterpret_cast<char*>(frames.data()), call_chain.size());
  // The kernel's frames come first, and a guest's or the cookie last.
  const auto marker = std::ranges::find(frames, PERF_CONTEXT_USER);
  frames.erase(frames.begin(), marker != frames.end() ? marker + 1 : marker);
  frames.erase(std::ranges::find_if(frames, [](Address word) { return word >= PERF_CONTEXT_MAX; }),
               frames.end());
  // With precise events, the chain begins a little after the sample's own address.
  if (user_instruction && (frames.empty() || frames.front() != user_instruction)) {
    frames.insert(frames.begin(), *user_instruction);
  }
  return frames;
}

std::optional<TaskRecord> read_task(const Record& record) {
  const bool has_flag = (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
  const bool is_exec = record.type == Record::kComm && has_flag;
  if (!is_exec && ((record.type != Record::kFork && record.type != Record::kExit) || has_flag)) {
    return std::nullopt;
  }
  ByteReader body = record.body();
  const ProcessId process = body.u32();
  return is_exec ? TaskRecord{process, 0, body.u32()} : TaskRecord{process, body.u32(), body.u32()};
}

MmapRecord read_mmap(const Record& record) {
  ByteReader body = record.body();
  MmapRecord mmap;
  mmap.process = body.u32();
  body.skip(4);
  const Address start = body.u64();
  mmap.extent = extent_of(start, body.u64());
  body.skip(record.type == Record::kMmap2 ? 40 : 8);
  mmap.is_executable = (record.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
  mmap.object = body.c_string();
  return mmap;
}

std::size_t size_of_mmap_record(std::uint64_t sample_type, std::string_view object) {
  return 8 * (kMmapWords + words_for(sample_type, kTrailer)) + align_up(object.size() + 1, 8);
}

void append_mmap_record(std::string& bytes, const Stamp& stamp, Address start, std::uint64_t length,
                        std::uint64_t file_offset, std::string_view object,
                        std::string_view build_id) {
  const std::uint64_t size = size_of_mmap_record(stamp.sample_type, object);
  const std::uint64_t task = std::uint64_t{stamp.thread} << 32 | stamp.process;
  const std::uint64_t misc = PERF_RECORD_MISC_USER | (build_id.empty() ? 0 : kHasBuildId);
  // The header, and after the offset three words for device and inode, or else the id's size and
  // the id.
  std::array<std::uint64_t, kMmapWords> words = {
      Record::kMmap2 | misc << 32 | size << 48,
      task,
      start,
      length,
      file_offset,
      build_id.size(),
      0,
      0,
      PROT_READ | PROT_EXEC | std::uint64_t{MAP_PRIVATE} << 32};
  build_id.copy(reinterpret_cast<char*>(&words[5]) + 4, build_id.size());
  bytes.append(reinterpret_cast<const char*>(words.data()), sizeof words);
  append_padded(bytes, object, 8);
  const auto append_if = [&](std::uint64_t field, std::uint64_t word) {
    if ((stamp.sample_type & field) != 0) append_number(bytes, word, 8);
  };
  append_if(PERF_SAMPLE_TID, task);
  append_if(PERF_SAMPLE_TIME, stamp.time.value_or(0));
  append_if(PERF_SAMPLE_ID, stamp.id);
  append_if(PERF_SAMPLE_STREAM_ID, stamp.stream);
  append_if(PERF_SAMPLE_CPU, stamp.cpu);
  append_if(PERF_SAMPLE_IDENTIFIER, stamp.id);
}

std::string build_id_record(std::uint32_t type, std::string_view id, std::string_view object) {
  constexpr std::uint16_t kHasSize = 0x8000;
  std::string body;
  append_number(body, ~std::uint32_t{0}, 4);  // the host, not a guest
  body.append(id);
  append_number(body, id.size(), 4);
  append_padded(body, object, 64);
  if (type != 0) body.resize(align_up(body.size(), 8));
  return with_header(type, kHasSize | PERF_RECORD_MISC_USER, body);
}

}  // namespace jitfix::perf
