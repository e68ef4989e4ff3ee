#pragma once

#include "callgrind/attribute/known_facts.h"

namespace jitfix::callgrind {

/// Valgrind knows an object's `.text` alone, so it lists `.plt`, `.init` and `.fini` as anonymous
/// code. Whether `block` has their shape: a jump into a real object and little else, or the handful
/// of instructions that the C library's start files put there, run once.
bool is_native_glue(const Block& block, const KnownFacts& known);

}  // namespace jitfix::callgrind
