#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "symbolize/occupants.h"
#include "symbolize/processes.h"
#include "symbolize/query.h"
#include "symbolize/symbol_map.h"

namespace jitfix {

/// A verdict, and the symbol that it rests on, if there is one alone.
struct Choice {
  Verdict verdict;
  std::optional<SymbolId> symbol = std::nullopt;
};

/// A process's part of a Range.
struct ProcessClaims {
  Occupants occupants;
  std::optional<Choice> among_all = std::nullopt;
  std::map<Address, Choice> by_entry = {};
};

/// Remembers who claims the addresses that have been asked about, and what was chosen there.
class ClaimedRanges {
 public:
  /// Addresses that the same symbols claim.
  struct Range {
    Extent extent;
    std::map<ProcessId, std::vector<SymbolId>> by_owner;
    std::map<ProcessId, ProcessClaims> shares = {};
    const Symbol* first_logged = nullptr;  ///< The earliest of a file with a clock of its own.
  };

  ClaimedRanges(const SymbolMap& map, const Processes& processes)
      : map_(map), processes_(processes) {}

  /// Looks an address up without remembering it. The result lasts until the next call.
  const Claims& claims_at(Address address);
  bool has(Address address) const;
  Range& at(Address address);
  /// For process 0, the symbols of all processes.
  ProcessClaims& share_of(Range& range, ProcessId process);
  /// When other code was first loaded over a part of the symbol.
  Nanoseconds overwritten_at(SymbolId id, ProcessId process);

  /// Bounds the memory that very deep overlaps take. No Range outlasts it.
  void forget_if_many();
  /// Whether listing the claims has cost more than one sweep over all symbols would.
  bool are_crowded() const;

 private:
  const SymbolMap& map_;
  const Processes& processes_;
  Claims claims_;
  std::map<Address, Range> by_last_address_;
  std::size_t remembered_claims_ = 0;
  std::uint64_t listed_claims_ = 0;  ///< Including those that were forgotten.
  std::unordered_map<SymbolId, Nanoseconds> overwritten_at_;
};

}  // namespace jitfix
