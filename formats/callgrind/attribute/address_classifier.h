#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_set>

#include "callgrind/read/block.h"
#include "symbolize/symbol_map.h"

namespace jitfix::callgrind {

/// Answers the questions that only the whole profile can answer for certain.
///
/// A return or a deoptimisation can leave JIT lines under a native function, and native lines under
/// JIT code. Nothing marks them, but native lines are offsets into their object, and so lie no
/// higher than the calls into it go. Likewise, an address in a chain of callers does not say
/// whether it is JIT code or an offset into a stripped object.
///
/// A rewrite streams, so it gets answers from what has been seen so far. They are checked at the
/// end, and in the rare case that one was wrong the rewrite runs again with all the facts at hand.
class AddressClassifier {
 public:
  /// Where the lines of a block are taken to be JIT code, if a symbol covers them.
  struct Guess {
    Identity identity;
    Extent addresses;
    std::optional<Address> anonymous_entry;  ///< Of a block of anonymous code.
    Extent jit_addresses;
    bool is_doubtful = false;  ///< Whether a later fact could change it.
    Extent moved = {};         ///< The lines that were moved because of it.
  };

  explicit AddressClassifier(const SymbolMap& map) : map_(map) {}

  void saw_call(const Identity& callee, Address target, bool in_real_object) {
    widen(call_targets_[callee.object], target);
    widen(call_targets_[callee.function], target);
    if (in_real_object) widen(native_call_targets_, target);
  }
  /// A function that is called by its address has turned out to be in a real object, or not.
  void saw_unnamed_function(Address address, bool in_real_object);

  Guess guess(const Block& block, std::optional<Address> anonymous_entry) const;
  /// Keeps a guess that was acted on, with the lines that it moved, to be checked at the end.
  void rely_on(const Guess& guess, const Extent& moved);
  /// Decides whether `address`, met without its object, is JIT code, and keeps that likewise.
  bool decide_on_caller(Address address);

  bool guesses_were_right() const;

 private:
  using AddressSet = std::pmr::unordered_set<Address>;

  /// Writes only if it must, so that the caches of all processors can keep `extent`.
  static void widen(Extent& extent, Address address) {
    if (!extent.contains(address)) extent.include(address);
  }

  /// Past the last function that was called in any real object.
  Address end_of_offsets() const;
  Address lowest_jit_address(const Guess& guess) const;
  bool is_offset(Address address) const;

  const SymbolMap& map_;
  ByName<Extent> call_targets_;  ///< Of objects and of functions.
  Extent native_call_targets_;
  std::pmr::monotonic_buffer_resource arena_;
  AddressSet offsets_{&arena_};
  AddressSet absolute_{&arena_};

  /// Keyed so that a function which recurs in many parts takes room once.
  std::map<std::tuple<NameId, Address, Address, Address>, Guess> guesses_;
  std::set<std::pair<Address, bool>> callers_;
};

}  // namespace jitfix::callgrind
