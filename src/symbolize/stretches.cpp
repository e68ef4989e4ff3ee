#include "symbolize/stretches.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace jitfix {

bool Stretches::has(Address address) const {
  const auto next = by_last_address_.lower_bound(address);
  return next != by_last_address_.end() && next->second.extent.contains(address);
}

const Claims& Stretches::claims_at(Address address) {
  if (!claims_.extent.contains(address)) map_.find(address, claims_);
  return claims_;
}

Stretches::Stretch& Stretches::at(Address address) {
  const auto next = by_last_address_.lower_bound(address);
  if (next != by_last_address_.end() && next->second.extent.contains(address)) return next->second;
  const auto& [extent, claims] = claims_at(address);
  Stretch& stretch = by_last_address_.try_emplace(next, extent.last, Stretch{extent, {}})->second;
  for (const SymbolId id : claims) {
    stretch.by_owner[processes_.owner_of(map_.symbols()[id])].push_back(id);
  }
  for (const SymbolId id : claims) {
    const Symbol& symbol = map_.symbols()[id];
    if (map_.symbols().files()[symbol.file].has_own_clock) stretch.first_logged = &symbol;
  }
  remembered_claims_ += claims.size();
  listed_claims_ += claims.size();
  return stretch;
}

Share& Stretches::share_of(Stretch& stretch, ProcessId process) {
  if (const auto known = stretch.shares.find(process); known != stretch.shares.end()) {
    return known->second;
  }
  std::vector<SymbolId> ids;
  const auto add = [&](ProcessId owner) {
    const auto found = stretch.by_owner.find(owner);
    if (found != stretch.by_owner.end()) {
      ids.insert(ids.end(), found->second.begin(), found->second.end());
    }
  };
  if (process == 0) {
    for (const auto& owner : stretch.by_owner) add(owner.first);
  } else {
    add(process);
    add(0);
  }
  if (stretch.by_owner.size() > 1) std::ranges::sort(ids, std::greater());
  return stretch.shares.try_emplace(process, Share{{map_.symbols(), std::move(ids)}}).first->second;
}

Nanoseconds Stretches::overwritten_at(SymbolId id, ProcessId process) {
  // A vast symbol is a region that code is put into, not code that dies.
  constexpr int kMostStretches = 64;
  const auto [known, is_new] = overwritten_at_.try_emplace(id, kForever);
  if (!is_new) return known->second;
  const Symbol& symbol = map_.symbols()[id];
  Nanoseconds earliest = kForever;
  Address address = symbol.extent.first;
  for (int count = 0; count < kMostStretches; ++count) {
    Stretch& stretch = at(address);
    const SymbolId* next = share_of(stretch, process).occupants.next_after(symbol.loaded);
    if (next != nullptr) earliest = std::min(earliest, map_.symbols()[*next].loaded);
    if (stretch.extent.last >= symbol.extent.last) return known->second = earliest;
    address = stretch.extent.last + 1;
  }
  return kForever;
}

void Stretches::forget_if_many() {
  constexpr std::size_t kMostRememberedClaims = 4'000'000;
  if (remembered_claims_ <= kMostRememberedClaims) return;
  by_last_address_.clear();
  remembered_claims_ = 0;
}

bool Stretches::are_crowded() const {
  constexpr std::uint64_t kClaimsPerSymbol = 32;
  return listed_claims_ > kClaimsPerSymbol * map_.symbols().size();
}

}  // namespace jitfix
