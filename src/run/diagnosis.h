#pragma once

#include <string>

#include "format.h"
#include "symbols/load.h"

namespace jitfix {

/// In percent. Below this, the user is told of a likely cause.
inline constexpr double kPoorCoverage = 70;

/// All that is known once a profile has been rewritten.
struct Findings {
  const Coverage& coverage;
  const Recording& recording;
  const symbols::LoadedSymbols& symbols;
  const Resolver& resolver;
  const Advice& advice;
  const std::string& obstacle;  ///< See Rewritten.
  bool is_whole_run = false;    ///< See Request.
};

/// When little or nothing got a name, or much is in doubt, says the likely cause and the cure.
void diagnose(const Findings& findings, Diagnostics& diagnostics);

/// What most of the inferred cost rests on, and the cure. Empty if none is inferred.
std::string main_assumption(const Findings& findings);

}  // namespace jitfix
