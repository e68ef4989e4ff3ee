#pragma once

#include "advice.h"
#include "support/diagnostics.h"
#include "symbolize/coverage.h"
#include "symbolize/resolver.h"
#include "symbols/load.h"

namespace jitfix {

/// When little or nothing got a name, or much is shared, says the likely cause and the cure.
void diagnose(const Coverage& coverage, const symbols::LoadedSymbols& symbols,
              const Recording& recording, const Advice& advice, Diagnostics& diagnostics);

}  // namespace jitfix
