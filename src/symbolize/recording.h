#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "symbolize/query.h"

namespace jitfix {

/// What a profile says about its run as a whole.
struct Recording {
  /// Symbol files keep their times on CLOCK_MONOTONIC.
  enum class Clock { kUnknown, kMonotonic, kOther };

  /// An event after which an id stands for other memory than before.
  struct Start {
    enum class Kind { kFork, kExec, kThread };

    Kind kind = Kind::kFork;
    /// The event happened at one of these. They begin at 0 for a fork that no event shows; then
    /// `parent` is some ancestor, and the id may also be a mere thread's.
    Extent times = Extent::everything();
    ProcessId parent = 0;
  };

  /// A JIT maps its dump, so that the profiler notes it.
  struct Dump {
    std::string path;
    Nanoseconds mapped_at = 0;  ///< 0 if that was before the recording.
  };

  using FrameVisitor = std::function<void(const Query&)>;

  /// Call it in the order of the profile. A time of 0 is unknown.
  void add_exec(ProcessId process, Nanoseconds time) {
    if (time != 0) starts[process].push_back({Start::Kind::kExec, {time, time}});
    if (time == 0 && processes.contains(process)) with_untimed_exec.insert(process);
  }

  std::set<ProcessId> processes = {};  ///< Those that have cost.
  Extent sample_times = {};            ///< Empty if samples have no time.
  Clock clock = Clock::kUnknown;
  std::map<ProcessId, std::vector<Start>> starts = {};
  /// The parents of processes that began before the recording. An exec may have followed the fork.
  std::map<ProcessId, ProcessId> earlier_parents = {};
  std::set<ProcessId> with_untimed_exec = {};  ///< After some of the process's samples.
  bool shows_forks = false;                    ///< True if `starts` lists every fork of its time.
  /// The profile is still being written, so more processes may yet appear.
  bool is_live = false;
  std::map<ProcessId, Dump> dumps = {};
  /// Reads the frames of the profile again. That takes time, so it is done only to test an
  /// unverified clock, or to see which of a process's programs ran JIT code.
  std::function<void(const FrameVisitor&)> for_each_frame = [](const FrameVisitor& /*visit*/) {};
};

}  // namespace jitfix
