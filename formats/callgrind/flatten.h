#pragma once

#include "callgrind/attribute/attributor.h"
#include "callgrind/write/flat_profile.h"
#include "format.h"

namespace jitfix::callgrind {

/// Names the JIT code in the Callgrind profile `input`, and flattens the result. Parts, recursion
/// levels and chains of callers are added up.
FlatProfile name_and_flatten(const Job& job, Input& input, KeptBetweenPasses& kept);

}  // namespace jitfix::callgrind
