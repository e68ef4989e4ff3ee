#pragma once

#include <string>
#include <vector>

#include "symbolize/own_costs.h"

namespace jitfix::diff {

struct Change {
  bool has_grown() const { return after.cost > before.cost; }
  Cost size() const { return has_grown() ? after.cost - before.cost : before.cost - after.cost; }
  /// Infinite for cost that is new.
  double percent() const;
  /// Whether two recordings of one build could well differ by as much.
  bool is_within_error() const;

  std::string name;
  Amount before;
  Amount after;
};

struct Comparison {
  /// Both must have the same unit.
  Comparison(const OwnCosts& before, const OwnCosts& after);

  /// A message each for `total` and `anonymous`, if it has surely grown by more than `percent`.
  std::vector<std::string> growth_beyond(double percent) const;
  /// Whether so much more cost lacks a name of its own that functions may look cheaper for it.
  bool has_lost_names() const;

  std::string unit;
  Change total;
  Change anonymous;
  Change unnamed;
  Change shared;
  std::vector<Change> functions;  ///< Largest change first.
};

}  // namespace jitfix::diff
