#pragma once

#include <bit>
#include <cstdint>
#include <functional>

#include "io/bytes.h"
#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// perf's jitdump and OProfile's agent dump frame their records alike: u32 kind, u32 size of the
/// whole record, u64 time, and a body.
struct DumpRecord {
  std::uint32_t kind = 0;
  std::uint64_t time = 0;
  std::uint64_t offset = 0;
  ByteReader body;
};

/// Both dumps begin with u32 magic, u32 version and u32 header size. Consumes the header and
/// returns a reader for what follows those three, valid until `input` is read again.
ByteReader read_dump_header(Input& input, std::endian order, SymbolSink& sink);

/// Calls `visit` for each whole record. A record that `visit` finds too short is skipped and
/// counted; a cut-off tail ends the reading with a warning.
void read_dump_records(Input& input, std::endian order, SymbolSink& sink,
                       const std::function<void(DumpRecord&)>& visit);

}  // namespace jitfix::symbols
