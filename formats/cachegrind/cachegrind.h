#pragma once

#include "format.h"

namespace jitfix::cachegrind {

/// Cachegrind's profiles: `desc:`, `cmd:` and `events:` lines; then `fl=`, `fn=` and cost lines
/// (a line number and a count per event); last a `summary:` line.
///
/// There are no addresses. All code without symbols is one line under `fl=???` and `fn=???`, which
/// only a Callgrind run of the same program, the companion, can split.
Format format();

}  // namespace jitfix::cachegrind
