#pragma once

#include <memory>
#include <optional>

#include "run/job.h"

namespace jitfix {

/// The symbols of one profile, given or found, and the Resolver for them.
class JobSymbols {
 public:
  /// The job that they are for.
  struct Need {
    Profile& profile;
    ProfileInfo& info;  ///< It is completed only if it matters which processes there are.
    const Advice& advice;
    const RunContext& context;
    Diagnostics& diagnostics;
  };

  struct Version {
    Version(SharedSymbols its_symbols, const Need& need);

    SharedSymbols symbols;
    Resolver resolver;
  };

  virtual ~JobSymbols() = default;

  const symbols::LoadedSymbols& loaded() { return *current().symbols; }
  Resolver& resolver() { return current().resolver; }
  /// The Resolver that knows most about `process` now. Only the first outlives the next call.
  virtual Resolver& refresh(std::optional<ProcessId> process) = 0;
  /// After the rewrite. Throws the reason why there are no symbols, unless none were needed.
  virtual void finish(const Coverage& coverage) = 0;

 private:
  virtual Version& current() = 0;
};

/// For a finished profile: they are read at once.
std::unique_ptr<JobSymbols> read_symbols(const JobSymbols::Need& need);

/// For a program that still runs: they are read when they are needed, and again if they change.
std::unique_ptr<JobSymbols> follow_symbols(const JobSymbols::Need& need);

}  // namespace jitfix
