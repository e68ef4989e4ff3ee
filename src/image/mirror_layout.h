#pragma once

#include <span>
#include <vector>

#include "support/address.h"

namespace jitfix::image {

/// Pieces of code that can keep the distances which they had at run time, so that a disassembler
/// labels their calls rightly.
struct MirrorCopy {
  Extent extent;
  std::vector<std::size_t> members;  ///< By rising address. They do not overlap.
};

/// A copy for each region of memory, and further ones where addresses were reused.
std::vector<MirrorCopy> mirror(std::span<const Extent> pieces);

}  // namespace jitfix::image
