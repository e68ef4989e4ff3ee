#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "symbolize/occupants.h"
#include "symbolize/processes.h"
#include "symbolize/versions.h"

namespace jitfix {

/// A verdict, and the code that it rests on.
struct Choice {
  /// Whether one function was chosen, and all its positions are known.
  bool is_unique() const { return symbol && (!versions || versions->have_same_sources()); }

  Verdict verdict;
  std::optional<SymbolId> symbol = std::nullopt;  ///< The newest. Nothing for a shared verdict.
  std::shared_ptr<Versions> versions = nullptr;   ///< Only if other code of that name may have run.
};

/// The symbols that one life has in a Range, and the choices that do not depend on a query's time.
struct ProcessClaims {
  Occupants occupants;
  std::optional<Choice> among_all = std::nullopt;
  std::optional<Choice> inherited = std::nullopt;
  std::optional<bool> has_rival = std::nullopt;
  std::optional<bool> may_borrow = std::nullopt;
  std::map<Address, Choice> by_entry = {};
};

/// Remembers who claims the addresses that have been asked about, and what was chosen there.
class ClaimedRanges {
 public:
  /// Addresses that the same symbols claim.
  struct Range {
    Extent extent;
    std::map<ProcessId, std::vector<SymbolId>> by_owner = {};
    std::vector<ProcessId> unprofiled_owners = {};
    const Symbol* first_logged = nullptr;  ///< The earliest of a file with a clock of its own.
    bool is_built_in = false;
    std::vector<Nanoseconds> changes = {};  ///< When an answer may change; empty until needed.
    std::map<const Life*, ProcessClaims> by_life = {};  ///< Null is for the unprofiled owners.
  };

  ClaimedRanges(const SymbolMap& map, const Processes& processes)
      : map_(map), processes_(processes) {}

  /// Looks an address up without remembering it. The result lasts until the next call.
  const Claims& claims_at(Address address);
  bool has(Address address) const;
  Range& at(Address address);
  ProcessClaims& claims_of(Range& range, const Life& life) { return claims_of(range, &life); }
  ProcessClaims& claims_of_unprofiled(Range& range) { return claims_of(range, nullptr); }

  /// Bounds the memory that very deep overlaps take. No Range outlasts this call.
  void forget_if_many();
  /// Whether listing the claims has cost more than one sweep over all symbols would.
  bool overlap_deeply() const;

 private:
  ProcessClaims& claims_of(Range& range, const Life* life);

  const SymbolMap& map_;
  const Processes& processes_;
  Claims claims_;
  std::map<Address, Range> by_last_address_;
  std::size_t remembered_claims_ = 0;
  std::uint64_t listed_claims_ = 0;  ///< Including those that were forgotten.
};

}  // namespace jitfix
