#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "support/address.h"

namespace jitfix::perf {

/// Puts events in the order in which perf will see them. It sorts by time, keeps the file's order
/// for ties, and at the end of a round delivers all that is no later than the round before.
template <typename Event>
class TimeOrder {
 public:
  TimeOrder(bool has_rounds, std::function<void(const Event&)> deliver)
      : has_rounds_(has_rounds), deliver_(std::move(deliver)) {}

  void add(Nanoseconds time, Event event) {
    if (time == 0) return deliver_(event);
    latest_ = std::max(latest_, time);
    held_.emplace_back(time, std::move(event));
    if (!has_rounds_ && held_.size() == kMostHeld) deliver_up_to(sorted()[kMostHeld / 2].first);
  }

  void finish_round() { deliver_up_to(std::exchange(safe_, latest_)); }
  void finish() { deliver_up_to(kForever); }

 private:
  using Held = std::pair<Nanoseconds, Event>;
  /// For a recording that has no rounds, and is nearly in order.
  static constexpr std::size_t kMostHeld = 1 << 19;

  const std::vector<Held>& sorted() {
    if (!std::ranges::is_sorted(held_, {}, &Held::first)) {
      std::ranges::stable_sort(held_, {}, &Held::first);
    }
    return held_;
  }

  void deliver_up_to(Nanoseconds limit) {
    const auto end = std::ranges::upper_bound(sorted(), limit, {}, &Held::first);
    std::for_each(held_.cbegin(), end, [&](const Held& held) { deliver_(held.second); });
    held_.erase(held_.cbegin(), end);
  }

  bool has_rounds_;
  std::function<void(const Event&)> deliver_;
  std::vector<Held> held_;
  Nanoseconds latest_ = 0;
  Nanoseconds safe_ = 0;
};

}  // namespace jitfix::perf
