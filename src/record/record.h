#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/profilers.h"
#include "record/runtimes.h"
#include "run/request.h"

namespace jitfix::record {

/// What the user has asked to be recorded.
struct RecordOptions {
  std::vector<std::string> command;
  std::string tool = "callgrind";
  std::string runtime;  ///< Empty if it is to be recognised.
  std::optional<fs::path> output;
};

/// All that is decided before anything runs.
struct RecordPlan {
  const Profiler* profiler = nullptr;
  const Runtime* runtime = nullptr;
  std::unique_ptr<Helpers> helpers = std::make_unique<Helpers>();
  Command command;
  fs::path output;
  fs::path raw;  ///< A new folder for the profiler's files and the symbols.
};

struct Recorded {
  int status = 0;  ///< The command's.
  /// Those that rewrite all that was recorded.
  std::vector<Request> requests;
  Diagnostics diagnostics;
};

/// An Error if the command or the profiler is missing. `request` has the options for rewriting.
RecordPlan plan_recording(const RecordOptions& options, const Request& request);

Recorded record(const RecordPlan& plan, const Request& request);

}  // namespace jitfix::record
