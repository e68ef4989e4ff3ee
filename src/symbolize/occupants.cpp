#include "symbolize/occupants.h"

#include <algorithm>
#include <functional>

namespace jitfix {

Occupants::Occupants(const SymbolTable& symbols, std::vector<SymbolId> newest_first)
    : symbols_(symbols), newest_first_(std::move(newest_first)) {
  for (const SymbolId id : newest_first_) {
    (symbols[id].loaded != 0 ? latest_first_ : timeless_).push_back(id);
  }
  std::ranges::stable_sort(latest_first_, std::greater(),
                           [&](SymbolId id) { return symbols[id].loaded; });
}

std::vector<SymbolId> Occupants::during(const Extent& times) const {
  std::vector<SymbolId> found;
  for (auto id = first_by(times.last); id != latest_first_.end(); ++id) {
    if (times.first < symbols_[*id].unloaded) found.push_back(*id);
    // Code that a load overwrote does not come back when that is unloaded.
    if (symbols_[*id].loaded <= times.first) break;
  }
  return found;
}

const SymbolId* Occupants::next_after(Nanoseconds time) const {
  const auto latest = first_by(time);
  return latest != latest_first_.begin() ? &*std::prev(latest) : nullptr;
}

std::vector<SymbolId>::const_iterator Occupants::first_by(Nanoseconds time) const {
  return std::ranges::partition_point(latest_first_,
                                      [&](SymbolId id) { return symbols_[id].loaded > time; });
}

}  // namespace jitfix
