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
  Range& range = by_last_address_.try_emplace(next, extent.last, Range{extent, {}})->second;
  for (const SymbolId id : claims) {
    range.by_owner[processes_.owner_of(map_.symbols()[id])].push_back(id);
  }
  for (const SymbolId id : claims) {
    const Symbol& symbol = map_.symbols()[id];
    if (map_.symbols().files()[symbol.file].has_own_clock) range.first_logged = &symbol;
  }
  remembered_claims_ += claims.size();
  listed_claims_ += claims.size();
  return range;
}

ProcessClaims& ClaimedRanges::share_of(Range& range, ProcessId process) {
  if (const auto known = range.shares.find(process); known != range.shares.end()) {
    return known->second;
  }
  std::vector<SymbolId> ids;
  const auto add = [&](ProcessId owner) {
    const auto found = range.by_owner.find(owner);
    if (found != range.by_owner.end()) {
      ids.insert(ids.end(), found->second.begin(), found->second.end());
    }
  };
  if (process == 0) {
    for (const auto& owner : range.by_owner) add(owner.first);
  } else {
    add(process);
    add(0);
  }
  if (range.by_owner.size() > 1) std::ranges::sort(ids, std::greater());
  return range.shares.try_emplace(process, ProcessClaims{{map_.symbols(), std::move(ids)}})
      .first->second;
}

Nanoseconds ClaimedRanges::overwritten_at(SymbolId id, ProcessId process) {
  // A vast symbol is a region that code is put into, not code that dies.
  constexpr int kMostRanges = 64;
  const auto [known, is_new] = overwritten_at_.try_emplace(id, kForever);
  if (!is_new) return known->second;
  const Symbol& symbol = map_.symbols()[id];
  Nanoseconds earliest = kForever;
  Address address = symbol.extent.first;
  for (int count = 0; count < kMostRanges; ++count) {
    Range& range = at(address);
    const SymbolId* next = share_of(range, process).occupants.next_after(symbol.loaded);
    if (next != nullptr) earliest = std::min(earliest, map_.symbols()[*next].loaded);
    if (range.extent.last >= symbol.extent.last) return known->second = earliest;
    address = range.extent.last + 1;
  }
  return kForever;
}

void ClaimedRanges::forget_if_many() {
  constexpr std::size_t kMostRememberedClaims = 4'000'000;
  if (remembered_claims_ <= kMostRememberedClaims) return;
  by_last_address_.clear();
  remembered_claims_ = 0;
}

bool ClaimedRanges::are_crowded() const {
  constexpr std::uint64_t kClaimsPerSymbol = 32;
  return listed_claims_ > kClaimsPerSymbol * map_.symbols().size();
}

}  // namespace jitfix
