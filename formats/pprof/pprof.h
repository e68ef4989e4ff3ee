#pragma once

#include "format.h"

namespace jitfix::pprof {

/// profile.proto; see proto_index.h. Names go into the profile itself.
Format proto_format();

/// The profiles of gperftools and jemalloc; see legacy_body.h. They hold no names, so JIT addresses
/// are moved into a stub ELF file that a new line of the memory map points to.
Format legacy_format();

/// What `google-pprof --raw` and `jeprof --raw` write: `--- symbol`, `binary=NAME`, a line
/// `0xADDRESS name` per address, `---`, and a legacy profile. Names go into that table.
Format symbolized_format();

}  // namespace jitfix::pprof
