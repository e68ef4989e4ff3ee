#pragma once

#include <functional>
#include <variant>

#include "perf/data/container.h"

namespace jitfix::perf {

/// Where a mapping can be added: before that record, and with its stamp.
struct Anchor {
  std::uint64_t record = 0;       ///< Counting all records.
  std::uint64_t sample_type = 0;  ///< Of the Stamp, which decides the added record's size.
};

struct SampleEvent {
  Anchor anchor;
  ProcessId process = 0;
  std::uint32_t thread = 0;
  When when;
  std::vector<Address> frames = {};  ///< Innermost first.
  /// Other words that perf may look up, as far as a symbol covers them.
  std::vector<Address> words = {};
  bool is_unwound = false;
  bool is_in_kernel = false;
  Cost period = 1;
  std::string_view unit = {};
  std::optional<std::uint64_t> cookie = std::nullopt;  ///< If its user frames come later.
};

struct MemoryEvent {
  ProcessId process = 0;
  Extent extent;
  bool is_executable = false;
  std::string object;
};

struct TaskEvent {
  std::uint32_t type = 0;
  TaskRecord task;
};

using TimedEvent = std::variant<SampleEvent, MemoryEvent, TaskEvent>;

/// Hands over the events in the order in which perf acts on them. If a sample's user frames come in
/// a later record, the whole sample is handed over at that record. Returns the size of all records.
std::uint64_t read_in_time_order(Container& recording, bool has_rounds, const SymbolMap& symbols,
                                 const std::function<void(const TimedEvent&)>& visit);

}  // namespace jitfix::perf
