#pragma once

#include "format.h"

namespace jitfix::perf {

/// perf.data; see data/container.h. It holds no names, so functions are mapped from a stub ELF
/// file.
Format data_format();

/// The text of `perf script`; see script_line.h.
Format script_format();

/// Folded stacks, as FlameGraph and speedscope read them: `main;0x7f12a0;0x7f1340 12`, callers
/// first, then a count. A frame without a name is `0xADDRESS`, eight or more bare hexadecimal
/// digits, or `[unknown <ADDRESS>]` as from `stackcollapse-perf.pl --addrs`.
Format folded_format();

}  // namespace jitfix::perf
