#include "symbolize/own_costs.h"

#include <algorithm>
#include <utility>

namespace jitfix {

Amount& Amount::operator+=(const Amount& other) {
  // Weights come from the profile, and a comparison is no reason to refuse one that is absurd.
  cost += std::min(other.cost, ~Cost{0} - cost);
  variance += other.variance;
  return *this;
}

OwnCosts& OwnCosts::operator+=(const OwnCosts& other) {
  total += other.total;
  anonymous += other.anonymous;
  unnamed += other.unnamed;
  shared += other.shared;
  for (const auto& [name, amount] : other.functions) functions[name] += amount;
  return *this;
}

void OwnCostCounter::measure_in(std::string_view unit, Cost weight, Cost period) {
  if (!is_on_) return;
  unit_ = unit;
  weight_ = weight;
  period_ = period;
}

void OwnCostCounter::correct_period(Cost period) {
  OwnCosts& sums = current();
  const auto correct = [&](Amount& amount) { amount = Amount::of(amount.cost, period); };
  for (Amount* sum : {&sums.total, &sums.anonymous, &sums.unnamed, &sums.shared}) correct(*sum);
  for (auto& [name, amount] : sums.functions) correct(amount);
}

Amount OwnCostCounter::amount_of(Cost cost) const {
  return Amount::of(static_cast<Cost>(std::min(Wide{cost} * weight_, Wide{~Cost{0}})), period_);
}

OwnCosts& OwnCostCounter::current() { return events_[unit_]; }

void OwnCostCounter::add(const Verdict& verdict, Cost cost) {
  if (!is_on_ || cost == 0) return;
  OwnCosts& sums = current();
  const Amount amount = amount_of(cost);
  sums.anonymous += amount;
  if (verdict.source_function != nullptr) {
    sums.functions[verdict.source_function->name] += amount;
  } else {
    (verdict ? sums.shared : sums.unnamed) += amount;
  }
}

void OwnCostCounter::add_in_proportion(const OwnCosts& other, Cost cost) {
  OwnCosts& sums = current();
  sums.anonymous += {cost};
  Cost weight_left = other.anonymous.cost - other.unnamed.cost;
  for (const auto& [name, weight] : other.functions) {
    const auto share = static_cast<Cost>(Wide{cost} * weight.cost / weight_left);
    if (share != 0) sums.functions[name] += {share};
    cost -= share;
    weight_left -= weight.cost;
  }
  sums.shared += {cost};
}

OwnCosts OwnCostCounter::result(std::string_view unit) const {
  const auto rank = [](const auto& event) {
    return std::pair(event.first != "nanoseconds", event.first != "cycles");
  };
  const auto first = std::ranges::min_element(events_, {}, rank);
  OwnCosts costs = first != events_.end() ? first->second : OwnCosts{};
  // Free text does not always show where a stack begins.
  if (costs.total.cost < costs.anonymous.cost) costs.total = costs.anonymous;
  costs.unit = first != events_.end() && !first->first.empty() ? first->first : unit;
  return costs;
}

}  // namespace jitfix
