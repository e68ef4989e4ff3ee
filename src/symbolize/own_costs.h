#pragma once

#include <map>
#include <string>
#include <string_view>

#include "symbolize/query.h"

namespace jitfix {

/// A cost, and how far sampling may have missed it.
struct Amount {
  /// `period` is the cost that one sample stands for, and 0 if the cost is exact.
  static Amount of(Cost cost, Cost period) {
    return {cost, static_cast<double>(cost) * static_cast<double>(period)};
  }

  Amount& operator+=(const Amount& other);

  Cost cost = 0;
  double variance = 0;
};

/// What two runs are compared by. `anonymous` is the sum of all that follows it.
struct OwnCosts {
  OwnCosts& operator+=(const OwnCosts& other);

  std::string unit;
  Amount total = {};  ///< Of the whole profile, native code included.
  Amount anonymous = {};
  Amount unnamed = {};
  Amount shared = {};
  std::map<std::string, Amount> functions = {};  ///< By the stable name of the innermost callee.
};

/// Adds up a profile's OwnCosts as a format books its cost.
class OwnCostCounter {
 public:
  /// Nothing is counted before this is called, since only a report needs own costs.
  void turn_on() { is_on_ = true; }
  /// Forgets what has been counted.
  void clear() { events_.clear(); }

  /// From now on a cost of 1 is a sample, which stands for `period` of `unit`.
  void weigh_samples(std::string_view unit, Cost period) { measure_in(unit, period, period); }
  /// From now on a cost of 1 is `weight` of `unit`. `period` is 0 unless the cost is sampled.
  void measure_in(std::string_view unit, Cost weight, Cost period);

  /// Says that one sample stands for `period` of the costs counted so far, and not for 1.
  void correct_period(Cost period);

  void add_total(Cost cost) {
    if (is_on_ && cost != 0) current().total += amount_of(cost);
  }
  void add(const Verdict& verdict, Cost cost);
  /// Shares out `cost` in the proportions of the named cost in `other`, which is another run's.
  void add_in_proportion(const OwnCosts& other, Cost cost);

  /// Of several events, time comes first, and then cycles. `unit` is that of costs without a
  /// weight.
  OwnCosts result(std::string_view unit) const;

 private:
  Amount amount_of(Cost cost) const;
  OwnCosts& current();

  bool is_on_ = false;
  std::string unit_;
  Cost weight_ = 1;
  Cost period_ = 0;
  std::map<std::string, OwnCosts> events_;  ///< By unit.
};

}  // namespace jitfix
