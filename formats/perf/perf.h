#pragma once

#include "format.h"

namespace jitfix::perf {

/// When a sample was taken. The sums that `perf record --off-cpu` adds have made-up times.
inline When when_of(std::optional<Nanoseconds> time) {
  constexpr Nanoseconds kFirstOffCpuTime = 0xffffffff00000000;
  // perf's text rounds a time down to microseconds.
  return time < kFirstOffCpuTime - kSecond ? When::at(time) : When{};
}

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
