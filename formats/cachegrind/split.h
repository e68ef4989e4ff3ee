#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "callgrind/write/flat_profile.h"
#include "symbolize/coverage.h"

namespace jitfix::cachegrind {

using callgrind::FlatProfile;
using callgrind::Sums;

/// One event's cost without symbols, in the two runs.
struct Comparison {
  std::string event;
  Cost own = 0;
  Cost companion = 0;

  /// In percent of the larger.
  double difference() const {
    return percent_of(std::max(own, companion) - std::min(own, companion),
                      std::max(own, companion));
  }
};

/// Cachegrind's one `???` line, shared out in the proportions of a Callgrind run.
struct Split {
  bool is_estimate() const {
    return std::ranges::any_of(comparisons,
                               [](const Comparison& one) { return one.own != one.companion; });
  }

  /// The companion's JIT functions, and `???` for what has no name there either.
  FlatProfile::Functions functions;
  /// Events with cost that the companion did not record.
  std::vector<std::string> missing_events;
  /// For each event that both runs have.
  std::vector<Comparison> comparisons;
};

/// Exact: for each event, the parts add up to `unnamed`.
Split split_unnamed(const std::vector<std::string>& events, const Sums& unnamed,
                    const FlatProfile& companion);

}  // namespace jitfix::cachegrind
