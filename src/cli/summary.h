#pragma once

#include "cli/options.h"
#include "cli/terminal.h"
#include "run/job.h"

namespace jitfix::cli {

/// Tells a person what became of a profile. With `--quiet`, only what went wrong.
void print_outcome(const Outcome& outcome, const Options& options, Terminal& terminal);

}  // namespace jitfix::cli
