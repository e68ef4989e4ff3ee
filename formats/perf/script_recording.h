#pragma once

#include "io/input.h"
#include "symbolize/recording.h"

namespace jitfix::perf {

/// Reads the processes, their forks and the clock from the text of `perf script`.
Recording recording_in_script(Input& input);

}  // namespace jitfix::perf
