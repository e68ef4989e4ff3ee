#include "symbolize/occupants.h"

#include <algorithm>
#include <functional>

namespace jitfix {

Occupants::Occupants(const SymbolTable& symbols, std::vector<SymbolId> newest_first)
    : symbols_(symbols), newest_first_(std::move(newest_first)) {
  for (const SymbolId id : newest_first_) {
    const Nanoseconds time = symbols[id].loaded;
    time != 0 ? latest_first_.push_back({time, id}) : timeless_.push_back(id);
  }
  if (!std::ranges::is_sorted(latest_first_, std::greater(), &Load::time)) {
    std::ranges::stable_sort(latest_first_, std::greater(), &Load::time);
  }
}

std::vector<SymbolId> Occupants::during(const Extent& times) const {
  std::vector<SymbolId> found;
  for (auto load = first_by(times.last); load != latest_first_.end(); ++load) {
    if (times.first < symbols_[load->symbol].unloaded) found.push_back(load->symbol);
    // Code that a load overwrote does not come back when that is unloaded.
    if (load->time <= times.first) break;
  }
  return found;
}

const SymbolId* Occupants::next_after(Nanoseconds time) const {
  const auto latest = first_by(time);
  return latest != latest_first_.begin() ? &std::prev(latest)->symbol : nullptr;
}

std::vector<Occupants::Load>::const_iterator Occupants::first_by(Nanoseconds time) const {
  return std::ranges::partition_point(latest_first_,
                                      [&](const Load& load) { return load.time > time; });
}

}  // namespace jitfix
