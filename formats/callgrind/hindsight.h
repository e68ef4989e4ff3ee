#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "callgrind/block.h"
#include "core/symbol_map.h"

namespace jitfix::callgrind {

/// Two questions that only the whole profile can answer for certain:
///
/// - Is a line under a native function JIT code? Its address is absolute, where native lines have
///   offsets into their object. It is if it lies far beyond the function's entry and beyond every
///   call target in that object.
/// - Is an address in a chain of callers JIT code, or an offset into a stripped object?
///
/// A rewrite streams, so it gets answers from what has been seen so far. They are checked at the
/// end, and in the rare case that one was wrong the rewrite runs again with all the facts at hand.
class Hindsight {
 public:
  explicit Hindsight(const SymbolMap& map) : map_(map) {}

  void saw_call(const Identity& callee, Address target);
  /// A function that is called by its address has turned out to be in a real object, or not.
  void saw_unnamed_function(Address address, bool in_real_object);

  /// The address above which the lines of this native block are JIT code.
  Address native_ceiling(const Block& block);
  /// The block that was asked about last has had its line at `address` moved.
  void moved_hidden_line(Address address);
  /// Whether `address`, met without its object, is to be taken for JIT code.
  bool is_jit_caller(Address address);

  bool answers_were_right();

 private:
  struct Answer {
    Identity identity;
    Extent addresses;
    Address ceiling = 0;
    std::optional<Address> lowest_moved;
  };

  Address ceiling_for(const Identity& identity, const Extent& addresses);
  bool is_offset(Address address) const;

  const SymbolMap& map_;
  ByName<Extent> call_targets_;  ///< Of objects and of functions.
  std::unordered_set<Address> offsets_;
  std::unordered_set<Address> absolute_;

  std::vector<Answer> ceilings_;
  std::vector<std::pair<Address, bool>> callers_;
};

}  // namespace jitfix::callgrind
