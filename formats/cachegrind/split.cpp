#include "cachegrind/split.h"

#include <algorithm>
#include <numeric>

namespace jitfix::cachegrind {
namespace {

using callgrind::as_cost;

/// Divides `total` in the proportions of `weights`, which add up to `all_weights`. What rounding
/// down leaves goes to the largest remainders.
std::vector<Cost> apportion(Cost total, const std::vector<Cost>& weights, Cost all_weights) {
  std::vector<Cost> shares;
  std::vector<Cost> remainders;
  Cost left = total;
  for (const Cost weight : weights) {
    shares.push_back(static_cast<Cost>(Wide{total} * weight / all_weights));
    remainders.push_back(static_cast<Cost>(Wide{total} * weight % all_weights));
    left -= shares.back();
  }
  std::vector<std::size_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t at) { return remainders[at]; });
  for (std::size_t rank = 0; rank < left; ++rank) ++shares[order[rank]];
  return shares;
}

/// A line of the companion that has no symbol, and what it gets of the cost.
struct SharedLine {
  const Sums* weights;
  Sums* shares;
};

std::vector<SharedLine> add_lines(const FlatProfile& companion, std::size_t events, Split& split) {
  std::vector<SharedLine> shared;
  for (const auto& [key, lines] : companion.functions) {
    if (!key.is_jit && key.function != "???") continue;
    for (const auto& [line, sums] : lines) {
      shared.push_back({&sums, &(split.functions[key][line] = Sums(events))});
    }
  }
  return shared;
}

void drop_lines_without_cost(FlatProfile::Functions& functions) {
  for (auto& [key, lines] : functions) {
    std::erase_if(lines, [](const auto& line) { return line.second == Sums(line.second.size()); });
  }
  std::erase_if(functions, [](const auto& function) { return function.second.empty(); });
}

}  // namespace

Split split_unnamed(const std::vector<std::string>& events, const Sums& unnamed,
                    const FlatProfile& companion) {
  Split split;
  const std::vector<SharedLine> lines = add_lines(companion, events.size(), split);
  Sums& rest = split.functions[{"???", "???"}][0] = unnamed;
  const std::vector<std::string>& recorded = companion.header.layout.events;
  for (std::size_t event = 0; event < events.size(); ++event) {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(recorded, events[event]) - recorded.begin());
    if (column == recorded.size()) {
      if (unnamed[event] != 0) split.missing_events.push_back(events[event]);
      continue;
    }
    std::vector<Cost> weights;
    Cost all_weights = 0;
    for (const SharedLine& line : lines) {
      add_checked(all_weights, weights.emplace_back(as_cost((*line.weights)[column])));
    }
    split.comparisons.push_back({events[event], as_cost(unnamed[event]), all_weights});
    if (all_weights == 0 || callgrind::is_negative(unnamed[event])) continue;
    rest[event] = 0;
    const std::vector<Cost> shares = apportion(as_cost(unnamed[event]), weights, all_weights);
    for (std::size_t at = 0; at < lines.size(); ++at) (*lines[at].shares)[event] = shares[at];
  }
  drop_lines_without_cost(split.functions);
  return split;
}

}  // namespace jitfix::cachegrind
