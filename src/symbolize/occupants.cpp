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

Occupants::Presence Occupants::during(const Extent& times) const {
  Presence presence;
  for (auto load = latest_by(times.last); load != latest_first_.end(); ++load) {
    const Symbol& symbol = symbols_[load->symbol];
    if (times.first < symbol.unloaded) presence.symbols.push_back(load->symbol);
    // Code that a load overwrote does not come back when that is unloaded.
    presence.is_decided = std::max(load->time, symbol.loaded_by) <= times.first;
    if (presence.is_decided) return presence;
  }
  for (const SymbolId id : timeless_) {
    if (times.first < symbols_[id].unloaded) presence.symbols.push_back(id);
  }
  presence.is_decided = has_timeless() && presence.symbols.empty();
  return presence;
}

std::optional<SymbolId> Occupants::next_after(Nanoseconds time) const {
  const auto latest = latest_by(time);
  return latest != latest_first_.begin() ? std::optional(std::prev(latest)->symbol) : std::nullopt;
}

std::optional<SymbolId> Occupants::about_to_be_logged(Nanoseconds time) const {
  const std::optional<SymbolId> next = next_after(time);
  if (!next) return std::nullopt;
  const Symbol& symbol = symbols_[*next];
  return symbol.loaded - time <= symbols_.file_of(symbol).log_delay ? next : std::nullopt;
}

std::vector<Occupants::Load>::const_iterator Occupants::latest_by(Nanoseconds time) const {
  return std::ranges::partition_point(latest_first_,
                                      [&](const Load& load) { return load.time > time; });
}

}  // namespace jitfix
