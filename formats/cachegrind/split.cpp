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

class Splitter {
 public:
  Splitter(std::size_t event_count, const FlatProfile& companion)
      : companion_events_(companion.header.layout.events) {
    for (const auto& [key, lines] : companion.functions) {
      if (!key.is_jit && key.function != "???") continue;
      for (const auto& [line, sums] : lines) {
        rows_.push_back({&sums, &(result_.functions[key][line] = Sums(event_count))});
      }
    }
    rest_ = &(result_.functions[{"???", "???"}][0] = Sums(event_count));
  }

  void split(std::size_t event, const std::string& name, Wide cost) {
    const auto found = std::find(companion_events_.begin(), companion_events_.end(), name);
    if (found == companion_events_.end()) {
      if (cost != 0) result_.missing_events.push_back(name);
      (*rest_)[event] = cost;
      return;
    }
    const auto column = static_cast<std::size_t>(found - companion_events_.begin());
    std::vector<Cost> weights;
    Cost all_weights = 0;
    for (const Row& row : rows_) {
      weights.push_back(as_cost((*row.weights)[column]));
      add_checked(all_weights, weights.back());
    }
    result_.comparisons.push_back({name, as_cost(cost), all_weights});
    if (all_weights == 0 || callgrind::is_negative(cost)) {
      (*rest_)[event] = cost;
      return;
    }
    const std::vector<Cost> shares = apportion(as_cost(cost), weights, all_weights);
    for (std::size_t row = 0; row < rows_.size(); ++row) (*rows_[row].shares)[event] = shares[row];
  }

  Split finish() {
    for (auto& [key, lines] : result_.functions) {
      std::erase_if(lines,
                    [](const auto& line) { return line.second == Sums(line.second.size()); });
    }
    std::erase_if(result_.functions, [](const auto& function) { return function.second.empty(); });
    return std::move(result_);
  }

 private:
  struct Row {
    const Sums* weights;
    Sums* shares;
  };

  const std::vector<std::string>& companion_events_;
  std::vector<Row> rows_;
  Sums* rest_ = nullptr;
  Split result_;
};

}  // namespace

Split split_unnamed(const std::vector<std::string>& events, const Sums& unnamed,
                    const FlatProfile& companion) {
  Splitter splitter(events.size(), companion);
  for (std::size_t event = 0; event < events.size(); ++event) {
    splitter.split(event, events[event], unnamed[event]);
  }
  return splitter.finish();
}

}  // namespace jitfix::cachegrind
