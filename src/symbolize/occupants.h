#pragma once

#include <vector>

#include "symbolize/symbol.h"

namespace jitfix {

/// The symbols that one process had at one stretch of addresses, over its whole life.
class Occupants {
 public:
  /// How long after code has run a JIT may log it. HotSpot has taken 0.4 s.
  static constexpr Nanoseconds kLongestLogDelay = kSecond / 2;

  Occupants(const SymbolTable& symbols, std::vector<SymbolId> newest_first);

  const std::vector<SymbolId>& all() const { return newest_first_; }
  const std::vector<SymbolId>& timeless() const { return timeless_; }
  /// Those with a time that were there at one of `times`, the latest first.
  std::vector<SymbolId> during(const Extent& times) const;
  /// The first to be loaded after `time`, or null.
  const SymbolId* next_after(Nanoseconds time) const;
  bool has_load_by(Nanoseconds time) const { return first_by(time) != latest_first_.end(); }

 private:
  struct Load {
    Nanoseconds time = 0;
    SymbolId symbol = 0;
  };

  std::vector<Load>::const_iterator first_by(Nanoseconds time) const;

  const SymbolTable& symbols_;
  std::vector<SymbolId> newest_first_;
  std::vector<SymbolId> timeless_;
  std::vector<Load> latest_first_;  ///< Those with a time.
};

}  // namespace jitfix
