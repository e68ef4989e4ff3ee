#pragma once

#include <string_view>

#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

bool is_jitdump(std::string_view head);

/// Reads perf's jitdump, in the byte order that its magic number shows.
///
///     header   magic, version, size; u32 ELF machine, u32 reserved, u32 pid, u64 time, u64 flags
///     0 load   u32 pid, u32 tid, u64 vma, u64 address, u64 size, u64 index, name, code
///     1 move   u32 pid, u32 tid, u64 vma, u64 old address, u64 new address, u64 size, u64 index
///     2 lines  u64 address, u64 count; per row u64 address, u32 line, u32 column, file
///     4 unwind u64 size, u64 table size, u64 mapped size, `.eh_frame`, its table
///
/// Lines and unwind data come before the load that they describe. Other kinds name nothing.
/// Records are not aligned, `vma` may be 0, and the header's time may be on another clock.
void read_jitdump(Input& input, SymbolSink& sink);

}  // namespace jitfix::symbols
