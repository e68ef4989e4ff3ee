#pragma once

#include <vector>

#include "image/mappable_image.h"
#include "perf/data/mapping_plan.h"

namespace jitfix::perf {

/// A record that jitfix adds.
struct AddedMapping {
  Anchor anchor;
  Address start = 0;
  std::uint64_t size = 0;
  std::optional<std::uint64_t> stub_offset;  ///< Nothing for anonymous memory.
};

/// The plan's mappings with their places in `stub`, and those that viewers need besides. They come
/// in the order of the records.
std::vector<AddedMapping> added_mappings(const MappingPlan& plan, const image::MappableImage& stub);

}  // namespace jitfix::perf
