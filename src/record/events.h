#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/file.h"
#include "support/address.h"

namespace jitfix::record {

/// What the preloaded library has seen one process do. A static program is not seen.
struct ProcessEvents {
  struct Program {
    Nanoseconds time = 0;
    fs::path path;
    bool wants_v8_log = false;
  };

  /// By `time`, the process's perf map had `bytes`.
  struct MapSize {
    Nanoseconds time = 0;
    std::uint64_t bytes = 0;
    ProcessId writer = 0;  ///< It or a child that has just written; 0 if the map was just opened.
  };

  Nanoseconds last_exec() const { return programs.empty() ? 0 : programs.back().time; }
  /// When the memory that the process had at `time` came into being.
  Nanoseconds start_before(Nanoseconds time) const;

  ProcessId parent = 0;  ///< 0 if no fork was seen.
  Nanoseconds forked_at = 0;
  std::vector<Program> programs;
  std::map<fs::path, Nanoseconds> symbol_files;  ///< With the time that each was last opened.
  std::vector<MapSize> map_sizes;                ///< Rising.
};

using Events = std::map<ProcessId, ProcessEvents>;

inline constexpr std::string_view kEventsFile = "events";

Events read_events(const fs::path& path);

}  // namespace jitfix::record
