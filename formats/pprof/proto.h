#pragma once

#include "format.h"
#include "pprof/proto_index.h"

namespace jitfix::pprof {

/// Writes the profile with its JIT locations named.
Rewritten rewrite_proto(const Job& job, const ProtoIndex& index, const Encoding& encoding);

}  // namespace jitfix::pprof
