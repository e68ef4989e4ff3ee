#pragma once

#include "run/job.h"

namespace jitfix {

/// The job of `--emit-elf` without a profile: all symbols as one ELF file.
void write_debug_file(const RunContext& context, Outcome& outcome);

}  // namespace jitfix
