#pragma once

#include "callgrind/attribute/attributor.h"
#include "format.h"

namespace jitfix::callgrind {

/// Rewrites the Callgrind profile in `input`, with named code in `object`.
Named rewrite_profile(const Job& job, Input& input, const std::string& object);

}  // namespace jitfix::callgrind
