#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/switches.h"
#include "run/request.h"

namespace jitfix::record {

/// What the user has asked to be recorded.
struct RecordOptions {
  std::vector<std::string> command;
  std::optional<ProcessId> process;  ///< One that runs already, in place of a command.
  std::optional<double> seconds;
  std::string tool;     ///< Empty for the default.
  std::string runtime;  ///< Empty if it is to be recognised.
  std::vector<std::string> tool_options;
  bool uses_gdb_jit = false;
  std::optional<fs::path> output;
  std::optional<fs::path> report;
};

/// All that is decided before anything runs.
struct RecordPlan {
  const fs::path& raw() const { return circumstances.raw; }
  /// One short line that says what is recorded, and with what.
  std::string title() const;
  /// All that would run, as it could be typed.
  std::string spelled() const;

  RecordOptions options;
  const Profiler* profiler = nullptr;
  const Runtime* runtime = nullptr;  ///< The command's own, if it shows one.
  fs::path output = {};
  Circumstances circumstances = {};
  std::unique_ptr<Helpers> helpers = std::make_unique<Helpers>();
  Switched switched = {};
  /// perf's command but for the process, if perf is the profiler.
  std::vector<std::string> perf = {};
};

/// An Error for all that can be refused before the run. `request` has the options for rewriting.
RecordPlan plan_recording(const RecordOptions& options, const Request& request);

}  // namespace jitfix::record
