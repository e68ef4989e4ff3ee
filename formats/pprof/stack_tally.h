#pragma once

#include "symbolize/coverage.h"

namespace jitfix::pprof {

/// Books one sample to the coverage. Time is spent in the leaf. Memory and waiting are the doing of
/// the innermost anonymous frame, since the leaf is the allocator or the lock.
class StackTally {
 public:
  StackTally(Coverage& coverage, Cost cost, bool leaf_only)
      : coverage_(coverage), cost_(cost), leaf_only_(leaf_only) {}

  bool could_book(std::size_t depth) const { return !booked_ && (!leaf_only_ || depth == 0); }

  /// Call for each anonymous frame, innermost first.
  void add(std::size_t depth, const Function* function, Address address) {
    if (function != nullptr) coverage_.add_mention();
    if (!could_book(depth)) return;
    coverage_.add(function, address, cost_);
    booked_ = true;
  }

 private:
  Coverage& coverage_;
  Cost cost_;
  bool leaf_only_;
  bool booked_ = false;
};

}  // namespace jitfix::pprof
