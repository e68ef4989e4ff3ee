#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/bytes.h"
#include "support/address.h"

namespace jitfix::perf {

/// u32 type, u16 misc, u16 size, and a body. A record from the kernel that is no sample ends in a
/// trailer with the process, time and ids, as far as its event's samples have them.
struct Record {
  static constexpr std::size_t kHeaderBytes = 8;
  enum Type : std::uint32_t {
    kMmap = 1,
    kComm = 3,
    kExit = 4,
    kFork = 7,
    kSample = 9,
    kMmap2 = 10,
    kDeferredFrames = 22,  ///< u64 cookie, u64 count, and the user frames of earlier samples.
    kAttribute = 64,       ///< From here on, perf's own.
    kTracingData = 66,
    kBuildId = 67,
    kFinishedRound = 68,
    kAuxTrace = 71,
    kCompressed = 81,
    kCompressed2 = 83,
  };

  ByteReader body() const {
    return {bytes.substr(kHeaderBytes), std::endian::little, file, offset + kHeaderBytes};
  }

  std::uint32_t type = 0;
  std::uint16_t misc = 0;
  std::string_view bytes;
  std::string_view file;
  std::uint64_t offset = 0;  ///< In the file; for a compressed one, that of its container.
};

/// The fields of a sample that a trailer has too.
struct Stamp {
  std::uint64_t sample_type = 0;  ///< Says which there are; 0 if records have no trailer.
  ProcessId process = 0;
  std::uint32_t thread = 0;
  std::optional<Nanoseconds> time = std::nullopt;
  std::uint64_t id = 0;
  std::uint64_t stream = 0;
  std::uint64_t cpu = 0;
};

/// Where a sample has addresses, each part as 64-bit words.
struct Sample {
  /// Innermost first.
  std::vector<Address> user_frames() const;

  Stamp stamp;
  Cost period = 1;
  std::string_view unit;  ///< Of the period. It lasts as long as the EventTable.
  std::optional<Address> user_instruction;
  std::string_view call_chain;          ///< With its markers of context.
  std::optional<std::uint64_t> cookie;  ///< If the chain's user frames are deferred.
  std::string_view branches;
  std::string_view registers;
  std::string_view stack;
};

/// A fork, an exit or an exec. Only a fork has a parent, which for a thread is its own process.
struct TaskRecord {
  ProcessId process = 0;
  ProcessId parent = 0;
  std::uint32_t thread = 0;
};

struct MmapRecord {
  ProcessId process = 0;
  Extent extent;
  bool is_executable = false;
  std::string_view object;
};

/// The events of a recording, each of which has its own layout of samples and trailers.
class EventTable {
 public:
  /// A `perf_event_attr`, and the ids that its records bear.
  void add(ByteReader attribute, std::string_view ids);

  Sample read_sample(const Record& record) const;
  /// Of a sample, or from the trailer of another record.
  Stamp stamp_of(const Record& record) const;
  /// The time by which perf sorts a record that is no sample; 0 if it takes it as it comes.
  Nanoseconds time_of(const Record& record) const;
  /// Nothing for perf's own clock.
  std::optional<int> clock() const {
    return events_.empty() ? std::nullopt : events_.front().clock;
  }

 private:
  struct Event {
    std::uint64_t sample_type = 0;
    std::uint64_t read_format = 0;
    std::uint64_t branch_type = 0;
    std::uint64_t user_registers = 0;
    bool has_trailers = false;
    std::optional<int> clock = std::nullopt;
    std::string unit = {};
    Cost period = 1;  ///< Of the samples that have none of their own.
  };

  const Event& event_of(const Record& record) const;

  std::deque<Event> events_;
  std::unordered_map<std::uint64_t, std::size_t> by_id_;
};

/// Nothing for other records, and for a fork that perf has made up.
std::optional<TaskRecord> read_task(const Record& record);
MmapRecord read_mmap(const Record& record);

/// An MMAP2 record that perf sorts just before the record with that stamp. `build_id` may be empty.
void append_mmap_record(std::string& bytes, const Stamp& stamp, Address start, std::uint64_t length,
                        std::uint64_t file_offset, std::string_view object,
                        std::string_view build_id);
std::size_t size_of_mmap_record(std::uint64_t sample_type, std::string_view object);
/// `type` is 0 inside the feature, and kBuildId in a pipe.
std::string build_id_record(std::uint32_t type, std::string_view id, std::string_view object);

template <typename Visitor>
void for_each_word(std::string_view words, Visitor visit) {
  for (std::size_t at = 0; at + 8 <= words.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, words.data() + at, sizeof word);
    visit(word);
  }
}

}  // namespace jitfix::perf
