#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/staging.h"
#include "run/request.h"
#include "run/symbol_store.h"
#include "support/diagnostics.h"
#include "symbolize/coverage.h"

namespace jitfix {

/// All that is to be said about one profile afterwards.
struct Outcome {
  Task task;
  std::string format;
  std::shared_ptr<const symbols::LoadedFiles> symbol_files =
      std::make_shared<symbols::LoadedFiles>();
  Coverage coverage;
  bool estimated = false;
  Diagnostics diagnostics;
  std::vector<fs::path> side_files;
  std::string viewer;
  std::optional<std::string> error;
  /// What the inferred cost rests on, and the cure.
  std::string assumption;
  /// One message for each gate that the coverage falls short of.
  std::vector<std::string> failed_gates;
};

/// What the jobs of one run share.
struct RunContext {
  const Request& request;
  Staging& staging;
  SymbolStore& symbols;
  Batch& batch;
};

/// Rewrites one profile. A failure is not thrown but reported in the outcome, and leaves no output.
Outcome run_job(const Task& task, const RunContext& context, const ProgressCallback& progress);

}  // namespace jitfix
