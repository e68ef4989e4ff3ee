#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source_maps/source_map.h"

namespace jitfix::source_maps {

/// A generated script, in the units that V8 and source maps count.
class ScriptText {
 public:
  explicit ScriptText(std::string_view utf8);

  /// Whether a function's parameters could begin there.
  bool may_begin_function(const Position& position) const;
  /// Whether nearly all segments begin inside the text, and not in the middle of a word.
  bool fits(const SourceMap& map) const;
  /// Where the function whose parameters begin at `parameters` is given the name `identifier`.
  std::optional<Position> find_declaration(std::string_view identifier,
                                           const Position& parameters) const;

 private:
  /// Nothing if the position is past the end of its line.
  std::optional<std::size_t> offset_of(const Position& position) const;
  Position position_of(std::size_t offset) const;
  bool is_inside_word(std::size_t offset) const;
  std::optional<std::size_t> find_class(std::u16string_view name, std::size_t constructor) const;

  std::u16string text_;
  std::vector<std::size_t> line_starts_ = {0};
};

}  // namespace jitfix::source_maps
