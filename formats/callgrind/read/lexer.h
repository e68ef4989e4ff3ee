#pragma once

#include "callgrind/read/chunk.h"

namespace jitfix::callgrind {

/// Takes the chunk's text apart as if the profile were in `state` at its start.
void lex(Chunk& chunk, Chunk::State state);

}  // namespace jitfix::callgrind
