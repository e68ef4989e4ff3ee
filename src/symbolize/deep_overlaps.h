#pragma once

#include <vector>

#include "symbolize/function.h"

namespace jitfix {

/// For symbols that nest so deeply that listing those at each address would take quadratic time:
/// what choosing without a time needs to know of them, from one sweep over all.
class DeepOverlapIndex {
 public:
  struct Overlap {
    Extent extent;
    std::size_t functions = 0;
    /// The newest symbol of each of the newest functions.
    std::vector<SymbolId> newest;
    SymbolId oldest = 0;
  };

  DeepOverlapIndex(const SymbolTable& symbols, FunctionTable& functions);

  /// Null where there are fewer than two functions.
  const Overlap* at(Address address) const;

 private:
  std::vector<Overlap> overlaps_;  ///< By address.
};

}  // namespace jitfix
