#include "diff/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "symbolize/coverage.h"

namespace jitfix::diff {

double Change::percent() const {
  if (before.cost == 0 && after.cost != 0) return std::numeric_limits<double>::infinity();
  return (has_grown() ? 1 : -1) * percent_of(size(), before.cost);
}

bool Change::is_within_error() const {
  // With three standard errors, one in 740 unchanged costs looks grown by chance.
  constexpr double kStandardErrors = 3;
  const double error = std::sqrt(before.variance + after.variance);
  return error > 0 && static_cast<double>(size()) <= kStandardErrors * error;
}

Comparison::Comparison(const OwnCosts& before, const OwnCosts& after)
    : unit(before.unit),
      total{"whole profile", before.total, after.total},
      anonymous{"anonymous code", before.anonymous, after.anonymous},
      unnamed{"unnamed code", before.unnamed, after.unnamed},
      shared{"code at shared addresses", before.shared, after.shared} {
  std::map<std::string_view, Change> by_name;
  for (const auto& [name, amount] : before.functions) by_name[name].before = amount;
  for (const auto& [name, amount] : after.functions) by_name[name].after = amount;
  for (const auto& [name, change] : by_name) {
    functions.push_back({std::string(name), change.before, change.after});
  }
  std::ranges::stable_sort(functions, std::greater(), &Change::size);
}

std::vector<std::string> Comparison::growth_beyond(double percent) const {
  std::vector<std::string> messages;
  for (const Change* sum : {&total, &anonymous}) {
    if (!sum->has_grown() || sum->is_within_error() || sum->percent() <= percent) continue;
    const std::string growth =
        sum->before.cost == 0 ? "from nothing" : fmt::format("by {:.2f}%", sum->percent());
    messages.push_back(
        fmt::format("the cost of the {} has grown {}, which is more than --max-increase {}",
                    sum->name, growth, percent));
  }
  return messages;
}

bool Comparison::has_lost_names() const {
  constexpr double kNoticeable = 2;
  const auto nameless_percent = [&](Amount Change::*side) {
    return percent_of((unnamed.*side).cost + (shared.*side).cost, (anonymous.*side).cost);
  };
  return nameless_percent(&Change::after) > nameless_percent(&Change::before) + kNoticeable;
}

}  // namespace jitfix::diff
