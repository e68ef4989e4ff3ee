#pragma once

#include <map>
#include <span>
#include <vector>

#include "symbolize/function.h"

namespace jitfix {

/// Several compilations of one function, any of which may have run at an address.
class Versions {
 public:
  struct Agreement {
    Extent extent;
    std::span<const Frame> frames;
  };

  Versions(std::vector<SymbolId> newest_first, FunctionTable& functions);

  /// A symbol that can stand for all, if they are the same code.
  std::optional<SymbolId> sole() const {
    return are_same_ ? std::optional(ids_.front()) : std::nullopt;
  }
  bool have_same_sources() const { return have_same_sources_; }
  /// The callees and positions at `address` that all versions have.
  const Agreement& at(Address address);

 private:
  std::vector<SymbolId> ids_;
  FunctionTable& functions_;
  bool have_same_sources_ = true;
  bool are_same_ = true;
  std::map<Address, Agreement> by_last_address_;
};

}  // namespace jitfix
