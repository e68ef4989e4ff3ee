#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "support/address.h"
#include "symbolize/symbol.h"

namespace jitfix {

/// Every symbol that covers an address, and the stretch around it for which the same holds.
struct Claims {
  Extent extent;
  std::vector<SymbolId> newest_first;
};

struct SymbolPiece {
  Extent extent;
  SymbolId symbol = 0;
};

/// Finds the symbols that cover an address. It makes no choice between them: that is the
/// Resolver's job. Never changes once built, so threads can share it.
///
/// Symbols that overlap are painted onto an interval map from the oldest to the newest, and each
/// remembers the pieces that it covered. That keeps time and memory near linear however deep the
/// overlaps are, where a set of symbols per interval would be quadratic.
class SymbolMap {
 public:
  explicit SymbolMap(std::unique_ptr<const SymbolTable> symbols);

  /// Fills in `claims`, whose memory is reused.
  void find(Address address, Claims& claims) const;
  bool covers(Address address) const { return covers_any({address, address}); }
  bool covers_any(const Extent& addresses) const;

  const SymbolTable& symbols() const { return *symbols_; }
  /// From the lowest address that a symbol covers to the highest.
  const Extent& span() const { return span_; }
  /// From the earliest load to the latest; empty if no symbol has a time on the common clock.
  const Extent& load_times() const { return load_times_; }
  /// Each file with each process that its symbols state, and the first such symbol.
  using Owners = std::map<std::pair<std::uint32_t, ProcessId>, SymbolId>;
  const Owners& owners() const { return owners_; }
  bool is_of_several_processes(std::uint32_t file) const {
    return owners_.lower_bound({file, 0}) != std::prev(owners_.lower_bound({file + 1, 0}));
  }
  bool has_nameless_symbols() const { return has_nameless_symbols_; }

 private:
  /// The stretch of `covered_` that lies under one symbol, in address order.
  struct CoveredPieces {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void lay_out();
  void paint(std::span<SymbolPiece> pile);

  std::unique_ptr<const SymbolTable> symbols_;
  std::vector<SymbolPiece> surface_;  ///< The newest symbol at each address, in address order.
  std::vector<SymbolPiece> covered_;
  std::vector<CoveredPieces> covered_by_;
  Extent span_;
  Extent load_times_;
  Owners owners_;
  bool has_nameless_symbols_ = false;
};

}  // namespace jitfix
