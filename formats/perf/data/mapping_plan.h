#pragma once

#include <deque>
#include <map>

#include "image/image_builder.h"
#include "perf/data/timed_events.h"
#include "support/extent_map.h"

namespace jitfix::perf {

/// Maps a piece of the stub (the ELF file that jitfix writes) into a process, or removes one.
struct PlannedMapping {
  Anchor anchor;
  ProcessId process = 0;
  Extent extent;
  /// Empty to remove a name. perf has no record for unmapping, so anonymous memory is mapped there.
  std::optional<std::uint32_t> piece = std::nullopt;
  std::uint64_t offset = 0;  ///< In the piece.
  /// Spans all that the process itself has mapped since the piece before.
  Extent newly_mapped = {};
};

struct MappingPlan {
  std::deque<PlannedMapping> mappings;  ///< In the order of time.
  image::ImageBuilder stub;
  ExtentMap<bool> files;      ///< Where any process has mapped one.
  bool is_unwound = false;    ///< Whether perf will unwind copies of stacks.
  bool was_injected = false;  ///< Whether `perf inject --jit` has named code already.
  /// Some addresses of each process that stay without a name.
  std::map<ProcessId, std::vector<Address>> unnamed;
  std::uint64_t record_bytes = 0;
};

/// Follows the records as perf will, and maps a function just before each sample that needs it and
/// would not find it. Mapping it once, when it is loaded, is not enough: every `mprotect` writes a
/// record that takes its place.
MappingPlan plan_mappings(const Job& job, Container& recording, bool has_rounds);

}  // namespace jitfix::perf
