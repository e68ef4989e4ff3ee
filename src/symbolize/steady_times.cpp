#include <algorithm>

#include "symbolize/resolver.h"

namespace jitfix {
namespace {

/// The sorted sample times at which the choice among `claims` can change.
std::vector<Nanoseconds> changes_among(const std::vector<SymbolId>& claims,
                                       const SymbolTable& symbols, const Clock& clock) {
  std::vector<std::int64_t> offsets = {clock.offset.first, clock.offset.second};
  for (const SymbolId id : claims) {
    const auto tied = clock.log_offsets.find(symbols[id].file);
    if (tied != clock.log_offsets.end() && std::ranges::count(offsets, tied->second.first) == 0) {
      offsets.insert(offsets.end(), {tied->second.first, tied->second.second});
    }
  }
  std::vector<Nanoseconds> changes;
  for (const SymbolId id : claims) {
    const Symbol& symbol = symbols[id];
    for (const Nanoseconds time : {symbol.loaded - symbols.file_of(symbol).log_delay, symbol.loaded,
                                   symbol.loaded_by, symbol.unloaded}) {
      for (const std::int64_t offset : offsets) {
        changes.push_back(time - static_cast<Nanoseconds>(offset));
      }
    }
  }
  std::ranges::sort(changes);
  changes.erase(std::unique(changes.begin(), changes.end()), changes.end());
  return changes;
}

void narrow_around(Nanoseconds time, std::span<const Nanoseconds> changes, Extent& times) {
  const auto next = std::ranges::lower_bound(changes, time);
  if (next != changes.end()) {
    times.narrow_to(*next == time ? Extent{time, time} : Extent{0, *next - 1});
  }
  if (next != changes.begin()) times.narrow_to({*std::prev(next) + 1, kForever});
}

}  // namespace

Extent Resolver::steady_times(const Query& query, ResolverCache& cache) const {
  const Nanoseconds time = query.when.times.first;
  const Address address = query.instruction();
  Extent times = processes_.times_of_life_at(query.process.value(), time);
  times.narrow_to({0, kForever - 1});
  narrow_around(time, {&processes_.match(query).life->whole_until, 1}, times);
  const auto changes = [&] {
    return changes_among(cache.ranges.claims_at(address).newest_first, map_->symbols(), clock_);
  };
  if (!cache.ranges.has(address)) {
    narrow_around(time, changes(), times);
    return times;
  }
  ClaimedRanges::Range& range = cache.ranges.at(address);
  if (range.changes.empty()) range.changes = changes();
  narrow_around(time, range.changes, times);
  return times;
}

}  // namespace jitfix
