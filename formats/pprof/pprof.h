#pragma once

#include "format.h"
#include "support/text.h"

namespace jitfix::pprof {

/// profile.proto; see proto_index.h. Names go into the profile itself.
Format proto_format();

class ProtoIndex;
/// Writes the profile with its JIT locations named.
Rewritten rewrite_proto(const Job& job, const ProtoIndex& index, const Encoding& encoding);

/// The profiles of gperftools and jemalloc; see legacy_body.h. They hold no names, so JIT addresses
/// are moved into a stub ELF file that a new line of the memory map points to.
Format legacy_format();

/// What `google-pprof --raw` and `jeprof --raw` write: `--- symbol`, `binary=NAME`, a line
/// `0xADDRESS name` per address, `---`, and a legacy profile. Names go into that table.
Format symbolized_format();

/// Whether `name` is what a symbolizer writes when it knows none.
inline bool is_placeholder(std::string_view name) {
  return name.empty() || name == "??" || name == "???" || name == "[unknown]" ||
         name == "<unknown>" || (has_hex_prefix(name) && parse_hex(name));
}

}  // namespace jitfix::pprof
