#pragma once

#include <boost/icl/interval_map.hpp>
#include <boost/icl/right_open_interval.hpp>
#include <optional>
#include <utility>

#include "support/address.h"

namespace jitfix {

/// A value for some addresses, where a later one takes the place of earlier ones.
template <typename Value>
class ExtentMap {
 public:
  void set(const Extent& extent, const Value& value) { map_.set({interval_of(extent), value}); }
  void erase(const Extent& extent) { map_.erase(interval_of(extent)); }
  bool empty() const { return map_.empty(); }

  /// The lowest stretch with one value that reaches into `extent`.
  std::optional<std::pair<Extent, Value>> find(const Extent& extent) const {
    const auto found = map_.lower_bound(interval_of(extent));
    if (found == map_.end() || found->first.lower() > extent.last) return std::nullopt;
    return std::pair(extent_from(found->first), found->second);
  }

  /// Calls `visit(part, value)` for each part of `extent` that has one value, in rising order.
  template <typename Visitor>
  void for_each_in(const Extent& extent, Visitor visit) const {
    for (auto [entry, end] = map_.equal_range(interval_of(extent)); entry != end; ++entry) {
      Extent part = extent_from(entry->first);
      part.narrow_to(extent);
      visit(part, entry->second);
    }
  }

 private:
  // Wider than an address, because a range may end one past the last address.
  using Interval = boost::icl::right_open_interval<Wide>;

  static Interval interval_of(const Extent& extent) {
    return {extent.first, Wide{extent.last} + 1};
  }

  static Extent extent_from(const Interval& interval) {
    return {static_cast<Address>(interval.lower()), static_cast<Address>(interval.upper() - 1)};
  }

  boost::icl::interval_map<Wide, Value, boost::icl::partial_enricher, std::less,
                           boost::icl::inplace_identity, boost::icl::inter_section, Interval>
      map_;
};

}  // namespace jitfix
