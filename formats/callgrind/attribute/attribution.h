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
    // Not by a variable index, which would keep the result out of registers.
    const auto column = [&](std::size_t index, std::uint64_t value) -> std::uint64_t {
      return line && layout.line_column == index ? *line : value;
    };
    return {owner,
            file,
            {column(0, position[0] + base), column(1, position[1]), column(2, position[2])}};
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
