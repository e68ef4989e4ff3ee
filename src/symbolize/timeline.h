#pragma once

#include <map>
#include <vector>

#include "symbolize/symbol.h"

namespace jitfix {

/// Turns the events of one symbol file, in the order in which they happened, into symbols that each
/// have one place and one lifetime. Events have no time until one is set.
class Timeline {
 public:
  /// Several processes may write to one file, so an address alone does not say which code is meant.
  struct Start {
    ProcessId process = 0;
    Address address = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison's 0 for a pointer.
    auto operator<=>(const Start&) const = default;
  };

  explicit Timeline(SymbolTable& table) : table_(table), indexed_(table.size()) {}

  /// The events that follow happened at `time`; 0 is unknown.
  void set_time(Nanoseconds time);
  Nanoseconds now() const { return now_; }
  /// All that `symbol` points to must be kept by the table.
  void load(Symbol symbol);
  /// Ends the latest code at `start`, and returns it. Null if there is none.
  Symbol* unload(const Start& start);
  /// False if no code starts there.
  bool move(const Start& start, const Extent& to);
  /// A move at some moment before the next time. Until then the code may be in either place.
  void move_before_next_time(const Start& start, Address to);

 private:
  SymbolTable& table_;
  Nanoseconds now_ = 0;
  /// Built only when a file turns out to unload or move code.
  std::map<Start, Symbol*> live_;
  SymbolId indexed_;
  std::vector<Symbol*> leaving_;  ///< Code that has moved away by the next time.
};

}  // namespace jitfix
