#pragma once

#include <unordered_map>
#include <vector>

#include "symbolize/symbol.h"

namespace jitfix {

/// Turns the events of one symbol file, in the order in which they happened, into symbols that each
/// have one place and one lifetime. Events have no time until one is set.
class Timeline {
 public:
  explicit Timeline(SymbolTable& table) : table_(table), indexed_(table.size()) {}

  /// The events that follow happened at `time`; 0 is unknown.
  void set_time(Nanoseconds time);
  Nanoseconds now() const { return now_; }
  /// All that `symbol` points to must be kept by the table.
  void load(Symbol symbol);
  /// These two are about the latest code that starts at `start`. False if there is none.
  bool unload(Address start);
  bool move(Address start, const Extent& to);
  /// A move at some time before the next mark. Until then the code may be in either place.
  void move_before_next_time(Address start, Address to);

 private:
  Symbol* take_live(Address start, bool ends_life = true);

  SymbolTable& table_;
  Nanoseconds now_ = 0;
  /// Built only when a file turns out to unload or move code.
  std::unordered_map<Address, SymbolId> live_;
  SymbolId indexed_;
  std::vector<Symbol*> leaving_;  ///< Until the next mark.
};

}  // namespace jitfix
