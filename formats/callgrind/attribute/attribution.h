#pragma once

#include <optional>
#include <string_view>

#include "callgrind/read/block.h"
#include "symbolize/query.h"

namespace jitfix::callgrind {

/// Where a line goes in the output.
struct OutputPosition {
  Identity owner;
  NameId file = kNoName;
  Position position{};
};

/// The function and the source line that some instructions belong to.
struct Attribution {
  Identity owner;
  NameId file = kNoName;
  Verdict verdict = {};  ///< Unnamed if the symbols have given them no name.
  std::optional<std::uint32_t> line = std::nullopt;  ///< Only if the symbols give it.
  Address base = 0;                                  ///< What turns an offset into an address.

  /// Where the line that the input has at `position` goes.
  OutputPosition position_of(const Position& position, const Layout& layout) const {
    OutputPosition place{owner, file, {position[0] + base, position[1], position[2]}};
    if (line && layout.line_column) place.position[*layout.line_column] = *line;
    return place;
  }
};

/// Consecutive cost lines that have one attribution. If that has a base, there is only one line.
struct Stretch {
  std::string_view lines;
  Attribution attribution;
  Position start;  ///< What the first line counts from.
  Position end;
  Extent addresses;
  Cost main_cost = 0;
};

}  // namespace jitfix::callgrind
