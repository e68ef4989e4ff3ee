#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "support/address.h"

namespace jitfix {

/// What a profile says about its run as a whole.
struct Recording {
  /// Symbol files keep their times on CLOCK_MONOTONIC.
  enum class Clock { kUnknown, kMonotonic, kOther };

  struct Fork {
    ProcessId parent = 0;
    Extent times = Extent::everything();  ///< It happened at one of these.
  };

  /// A JIT maps its dump, so that the profiler notes it.
  struct Dump {
    std::string path;
    Nanoseconds mapped_at = 0;  ///< 0 if that was before the recording.
  };

  std::set<ProcessId> processes;
  Extent sample_times;  ///< Empty if samples have no time.
  Clock clock = Clock::kUnknown;
  /// By child. Where a profile cannot tell threads from processes, they may all be here.
  std::map<ProcessId, Fork> forks = {};
  /// Whether a process that is not among those has inherited no code.
  bool shows_forks = false;
  /// The profile is still being written, so more processes may yet appear.
  bool open_ended = false;
  std::map<ProcessId, Dump> dumps = {};
};

}  // namespace jitfix
