#pragma once

#include <span>
#include <vector>

#include "symbolize/symbol.h"

namespace jitfix::symbols {

/// A move of code that its own file has not loaded, as when a forked child moves inherited code.
struct StrayMove {
  Address from = 0;
  Symbol moved;              ///< Without a name or details.
  std::uint64_t offset = 0;  ///< Of the record.
};

/// Takes each move's code from the other files: what lay there, with that size, when its own file
/// was opened. Returns the moves for which there is no such code, or more than one.
std::vector<StrayMove> adopt_stray_moves(std::span<const StrayMove> moves, SymbolTable& table);

}  // namespace jitfix::symbols
