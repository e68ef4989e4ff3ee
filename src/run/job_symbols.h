#pragma once

#include <memory>
#include <optional>
#include <string>

#include "run/job.h"

namespace jitfix {

/// The symbols of one profile, given or found, and the Resolver for them.
class JobSymbols {
 public:
  /// Completes `info` only if it matters which processes there are.
  JobSymbols(Profile& profile, ProfileInfo& info, const Advice& advice, const RunContext& context,
             Diagnostics& diagnostics);

  const symbols::LoadedSymbols& loaded() const { return *newest_->symbols; }
  Resolver& resolver() { return newest_->resolver; }
  /// For a program that still runs: reads the files again if they have changed, and looks for those
  /// of `process`. Only the first Resolver outlives the next call.
  Resolver& refresh(std::optional<ProcessId> process);
  /// Throws the reason why there are no symbols, unless none were needed.
  void check_presence(const Coverage& coverage);

 private:
  struct Version {
    SharedSymbols symbols;
    Resolver resolver;
  };

  SharedSymbols find();
  void use(SharedSymbols symbols);

  Profile& profile_;
  ProfileInfo& info_;
  const Advice& advice_;
  const RunContext& context_;
  Diagnostics& diagnostics_;
  std::shared_ptr<Version> first_;
  std::shared_ptr<Version> newest_;
  std::string state_of_files_;
  std::optional<Error> absence_;
};

/// Reads all that a profile says of its run, if only the first header has been read.
void complete(ProfileInfo& info, Profile& profile);

}  // namespace jitfix
