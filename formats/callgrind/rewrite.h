#pragma once

#include "callgrind/attribute/attributor.h"
#include "format.h"

namespace jitfix::callgrind {

/// Rewrites the job's profile, with named code in `object`.
Named rewrite_profile(const Job& job, KeptBetweenPasses& kept, const std::string& object);

}  // namespace jitfix::callgrind
