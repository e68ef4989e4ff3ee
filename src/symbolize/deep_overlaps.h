#pragma once

#include <vector>

#include "symbolize/function.h"

namespace jitfix {

/// For symbols that nest so deeply that listing those at each address would take quadratic time:
/// what choosing without a time needs to know of them, from one sweep over all.
class Crowds {
 public:
  struct Crowd {
    Extent extent;
    std::size_t functions = 0;
    /// The newest symbol of each of the newest functions.
    std::vector<SymbolId> newest;
    SymbolId oldest = 0;
  };

  Crowds(const SymbolTable& symbols, FunctionTable& functions);

  /// Null where there are fewer than two functions.
  const Crowd* at(Address address) const;

 private:
  std::vector<Crowd> crowds_;  ///< By address.
};

}  // namespace jitfix
