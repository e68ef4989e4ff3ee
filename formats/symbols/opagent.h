#pragma once

#include <string_view>

#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

bool is_opagent_dump(std::string_view head);

/// Reads the `PID.dump` that OProfile's libopagent writes in a 64-bit process.
///
///     header    "jItO", version, size; u32 BFD architecture, u32 machine, u64 time, target name
///     0 load    u64 address, u64 code pointer, u32 size, 4 unused bytes, name, code
///     1 unload  u64 address
///     3 lines   u64 code pointer, u32 count, 4 unused bytes; per row u64 address, u32 line, file
///
/// Lines come after their load. Times are whole seconds of the wall clock.
void read_opagent_dump(Input& input, SymbolSink& sink);

}  // namespace jitfix::symbols
