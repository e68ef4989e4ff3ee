#include "symbolize/claimed_ranges.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace jitfix {

bool ClaimedRanges::has(Address address) const {
  const auto next = by_last_address_.lower_bound(address);
  return next != by_last_address_.end() && next->second.extent.contains(address);
}

const Claims& ClaimedRanges::claims_at(Address address) {
  if (!claims_.extent.contains(address)) map_.find(address, claims_);
  return claims_;
}

ClaimedRanges::Range& ClaimedRanges::at(Address address) {
  const auto next = by_last_address_.lower_bound(address);
  if (next != by_last_address_.end() && next->second.extent.contains(address)) return next->second;
  const auto& [extent, claims] = claims_at(address);
  Range& range = by_last_address_.try_emplace(next, extent.last, Range{extent})->second;
  for (const SymbolId id : claims) {
    const Symbol& symbol = map_.symbols()[id];
    range.by_owner[processes_.owner_of(symbol)].push_back(id);
    if (map_.symbols().file_of(symbol).has_own_clock) range.first_logged = &symbol;
  }
  for (const auto& [owner, ids] : range.by_owner) {
    if (processes_.unprofiled_processes().contains(owner)) range.unprofiled_owners.push_back(owner);
  }
  range.is_built_in = !claims.empty() && describes_native_code(map_.symbols()[claims.front()].name);
  remembered_claims_ += claims.size();
  listed_claims_ += claims.size();
  return range;
}

ProcessClaims& ClaimedRanges::claims_of(Range& range, const Life* life) {
  if (const auto known = range.by_life.find(life); known != range.by_life.end()) {
    return known->second;
  }
  std::vector<SymbolId> ids;
  const auto add = [&](ProcessId owner) {
    const auto found = range.by_owner.find(owner);
    if (found == range.by_owner.end()) return;
    std::ranges::copy_if(found->second, std::back_inserter(ids), [&](SymbolId id) {
      return life == nullptr || processes_.owns(*life, map_.symbols()[id]);
    });
  };
  if (life == nullptr) {
    std::ranges::for_each(range.unprofiled_owners, add);
  } else if (life->process == 0) {
    for (const auto& owner : range.by_owner) add(owner.first);
  } else {
    add(life->process);
    add(0);
  }
  if (range.by_owner.size() > 1) std::ranges::sort(ids, std::greater());
  return range.by_life.try_emplace(life, ProcessClaims{{map_.symbols(), std::move(ids)}})
      .first->second;
}

void ClaimedRanges::forget_if_many() {
  constexpr std::size_t kAlwaysRemembered = 4'000'000;
  constexpr std::size_t kRememberedPerSymbol = 16;
  if (remembered_claims_ <= kAlwaysRemembered + kRememberedPerSymbol * map_.symbols().size()) {
    return;
  }
  by_last_address_.clear();
  remembered_claims_ = 0;
}

bool ClaimedRanges::overlap_deeply() const {
  constexpr std::uint64_t kClaimsPerSymbol = 32;
  return listed_claims_ > kClaimsPerSymbol * map_.symbols().size();
}

}  // namespace jitfix
