#pragma once

#include "format.h"

namespace jitfix::callgrind {

/// Callgrind's profiles, and the dialects of Xdebug, pprof and others. See reader.h for the syntax.
Format format();

/// The process that a profile's first header names.
Recording recording_of(Input& input);

}  // namespace jitfix::callgrind
