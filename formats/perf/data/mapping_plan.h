#pragma once

#include <deque>
#include <map>
#include <optional>

#include "image/image_builder.h"
#include "perf/data/container.h"

namespace jitfix::perf {

/// A mapping that goes before a sample.
struct AddedMapping {
  enum class Kind : std::uint8_t {
    kPiece,
    kAnonymous,  ///< Takes a name away again: perf has no record for unmapping.
    kHeaders,    ///< The stub's beginning, if that turns out to be needed for unwinding.
  };

  std::uint64_t sample = 0;       ///< Counting all records.
  std::uint64_t sample_type = 0;  ///< Of its Stamp, which decides the record's size.
  Extent extent;
  std::uint64_t offset = 0;  ///< In the piece.
  std::uint32_t piece = 0;
  Kind kind = Kind::kPiece;
};

struct MappingPlan {
  std::deque<AddedMapping> mappings;  ///< In the order of the records.
  image::ImageBuilder stub;
  /// Finds addresses that no process used for a file. Empty unless perf will unwind stacks.
  image::ImageBuilder::RoomFinder room_below;
  /// Some addresses of each process that stay without a name.
  std::map<ProcessId, std::vector<Address>> unnamed;
  std::uint64_t record_bytes = 0;
};

/// Follows the records as perf will, and maps a function just before each sample that needs it and
/// would not find it. Mapping it once, when it is loaded, is not enough: every `mprotect` writes a
/// record that takes its place.
MappingPlan plan_mappings(const Job& job, Container& recording);

}  // namespace jitfix::perf
