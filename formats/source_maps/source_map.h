#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitfix::source_maps {

/// Both count from 0, and a column is a UTF-16 unit.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison's 0 for a pointer.
  auto operator<=>(const Position&) const = default;
};

/// Says where the generated text comes from, up to the next segment or the end of its line.
struct Segment {
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  Position generated;
  std::uint32_t source = kNone;
  Position original = {};
  std::uint32_t name = kNone;
};

struct SourceMap {
  /// Null if the position is not mapped.
  const Segment* segment_at(const Position& generated) const;

  std::vector<std::string> sources;  ///< URLs, relative to the map. An unknown one is empty.
  std::vector<std::string> names;
  std::vector<Segment> segments;  ///< By rising generated position.
};

/// An Error if the text is no source map, or a damaged one.
SourceMap parse_source_map(std::string_view json);

/// The content of a `data:` URL.
std::string content_of_data_url(std::string_view url);

}  // namespace jitfix::source_maps
