#pragma once

#include <optional>
#include <span>
#include <vector>

#include "support/address.h"

namespace jitfix::image {

/// Places for pieces of code that keep the distances which they had at run time, so that a
/// disassembler labels calls rightly. Where addresses were reused, the whole region is repeated.
struct MirrorLayout {
  /// From 0 on, in the order of the pieces. Nothing for those that would make the file too long.
  std::vector<std::optional<std::uint64_t>> offsets;
  std::uint64_t size = 0;
  /// The address that offset 0 stands for, if all pieces keep their distance from that.
  std::optional<Address> origin;
};

MirrorLayout mirror(std::span<const Extent> pieces);

}  // namespace jitfix::image
