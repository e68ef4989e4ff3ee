#pragma once

#include <span>

#include "cli/terminal.h"

namespace jitfix::cli {

/// Whether the command line means `jitfix diff`, and not a profile of that name.
bool asks_for_diff(std::span<const char* const> words);

/// Returns the exit status. `words` begin with `diff`.
int run_diff(std::span<const char* const> words, Terminal& terminal);

}  // namespace jitfix::cli
