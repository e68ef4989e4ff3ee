#pragma once

#include "format.h"

namespace jitfix::callgrind {

/// Callgrind's profiles, and the dialects of Xdebug, pprof and others. See reader.h for the syntax.
Format format();

/// Callgrind writes a file for each process, but users may join them. So the whole file is read,
/// unless the given symbols show that the first header's process is the only one to matter.
Recording recording_of(Input& input, const SymbolMap* given_symbols);

}  // namespace jitfix::callgrind
