#pragma once

#include <optional>
#include <vector>

#include "symbolize/symbol.h"

namespace jitfix {

/// The symbols that one process had at one stretch of addresses, over its whole life.
class Occupants {
 public:
  struct Presence {
    std::vector<SymbolId> symbols;  ///< The latest first.
    /// Whether a load or an unload came before, so that nothing older can still have been there.
    bool is_decided = false;
  };

  Occupants(const SymbolTable& symbols, std::vector<SymbolId> newest_first);

  const std::vector<SymbolId>& all() const { return newest_first_; }
  bool has_times() const { return !latest_first_.empty(); }
  bool has_timeless() const { return !timeless_.empty(); }
  /// The symbols that may have been there at one of `times`.
  Presence during(const Extent& times) const;
  /// The first symbol to be loaded after `time`.
  std::optional<SymbolId> next_after(Nanoseconds time) const;
  /// That symbol, if its writer can be so late that the code may have run at `time` already.
  std::optional<SymbolId> about_to_be_logged(Nanoseconds time) const;

 private:
  struct Load {
    Nanoseconds time = 0;
    SymbolId symbol = 0;
  };

  std::vector<Load>::const_iterator latest_by(Nanoseconds time) const;

  const SymbolTable& symbols_;
  std::vector<SymbolId> newest_first_;
  std::vector<SymbolId> timeless_;
  std::vector<Load> latest_first_;  ///< The symbols with a time.
};

}  // namespace jitfix
