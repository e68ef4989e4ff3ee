#pragma once

#include "format.h"

namespace jitfix::callgrind {

/// Callgrind's profiles, and the dialects of Xdebug, pprof and others. See reader.h for the syntax.
Format format();

/// The processes that the `pid:` lines of a profile name.
Recording recording_of(Input& input);

}  // namespace jitfix::callgrind
