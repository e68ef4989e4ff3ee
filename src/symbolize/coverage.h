#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/address.h"
#include "symbolize/memory_map.h"
#include "symbolize/own_costs.h"
#include "symbolize/query.h"

namespace jitfix {

/// Stands in place of an object for cost whose address is not in the profile.
inline constexpr std::string_view kUnknownFrame = "[unknown]";

/// Where the cost of a profile's anonymous code went, counted in the profile's main event.
class Coverage {
 public:
  struct Row {
    std::string label;
    Cost cost = 0;  ///< With the native code that it calls.
    Cost own = cost;
    std::string into = {};  ///< For an inlined callee, the function that was compiled.
  };
  using Rank = Cost Row::*;

  /// Books cost to a function, or to the address that stays unnamed. `is_own` is false for the cost
  /// of the native code that it calls.
  void add(const Verdict& verdict, Address address, Cost cost, bool is_own = true);
  /// Books anonymous cost that cannot be looked up, since its address is an offset into `object`.
  void add_unplaced(const std::string& object, Cost cost, bool is_own = true);
  /// Records that a name was written where it carries no cost, as in a caller's frame.
  void add_mention() { mentioned_ = true; }
  /// Records that the profile has code without a name in `object`.
  void add_object(std::string_view object) {
    if (!objects_.contains(object)) objects_.emplace(object);
  }
  void set_unit(std::string unit) { unit_ = std::move(unit); }

  OwnCostCounter& own_costs() { return own_costs_; }
  const OwnCostCounter& own_costs() const { return own_costs_; }

  const std::string& unit() const { return unit_; }
  Cost anonymous() const { return anonymous_; }
  /// Includes the shared and the inferred cost.
  Cost named() const { return named_; }
  /// The part of the anonymous cost that was spent in native callees.
  Cost in_native_callees() const { return in_native_callees_; }
  Cost shared() const { return shared_; }
  Cost inferred() const { return inferred_; }
  const std::map<Assumption, Cost>& assumptions() const { return assumptions_; }
  /// The cost of each process that has no symbols of its own.
  const std::map<ProcessId, Cost>& processes_without_symbols() const {
    return processes_without_symbols_;
  }
  bool named_anything() const { return mentioned_ || !functions_.empty(); }
  /// The share of the anonymous cost that got a name; 100 when there is none.
  double percent() const;

  /// The same for the cost that is neither shared nor inferred.
  double certain_percent() const;
  std::size_t function_count() const { return functions_.size(); }
  std::vector<Row> hottest_functions(std::size_t count, Rank rank = &Row::cost) const;
  std::vector<Row> hottest_inlined(std::size_t count, Rank rank = &Row::cost) const;
  std::vector<Row> hottest_unnamed(std::size_t count) const;
  const std::unordered_map<Address, Cost>& unnamed() const { return unnamed_; }
  const std::unordered_map<std::string, Cost>& unplaced() const { return unplaced_; }
  const ObjectSet& objects() const { return objects_; }

 private:
  std::string unit_ = "samples";
  Cost anonymous_ = 0;
  Cost named_ = 0;
  Cost in_native_callees_ = 0;
  Cost shared_ = 0;
  Cost inferred_ = 0;
  std::map<Assumption, Cost> assumptions_;
  std::map<ProcessId, Cost> processes_without_symbols_;
  bool mentioned_ = false;
  /// By Function::index. Kept apart from the names, so that they fit the processor's cache.
  std::vector<std::optional<Cost>> costs_;
  std::unordered_map<std::uint32_t, Cost> native_costs_;  ///< By index.
  /// Each function's index, and the length of its name. `names_` has the names in the same order.
  std::vector<std::pair<std::uint32_t, std::size_t>> functions_;
  std::string names_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Row> inlined_;
  std::unordered_map<Address, Cost> unnamed_;
  std::unordered_map<std::string, Cost> unplaced_;
  ObjectSet objects_;
  OwnCostCounter own_costs_;
};

/// `part` as a percentage of `whole`; 0 when that is 0.
double percent_of(Cost part, Cost whole);
/// Rounds down to one decimal, so that 100 means all.
double shown_percent(double percent);

}  // namespace jitfix
