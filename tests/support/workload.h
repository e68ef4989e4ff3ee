#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/sandbox.h"

namespace jitfix::test {

/// Random symbols, which overlap and leave gaps, and random stacks over them. It works out what a
/// profile of them should show by scanning all symbols, of which the last one wins, or else
/// all are listed.
struct Workload {
  static constexpr std::uint64_t kCache = 0x50000000;
  static constexpr std::uint64_t kCacheSize = 2048;

  struct Symbol {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::string name;
  };
  struct Stack {
    std::uint64_t count = 0;
    std::vector<std::uint64_t> instructions;  ///< Leaf first.

    /// As most profilers store it: a caller's is the address after the call.
    std::uint64_t address(std::size_t depth) const {
      return instructions[depth] + (depth > 0 ? 1 : 0);
    }
  };

  Workload(unsigned seed, bool lists_all);

  std::string options() const { return lists_all ? "--reuse auto" : "--reuse last"; }

  /// Nothing in a gap. For several names, the stretch that the same symbols share.
  std::optional<Symbol> symbol_at(std::uint64_t address) const;
  std::string range_file() const;
  /// These two leave out what has no name.
  Costs flat() const;
  Costs cumulative() const;
  /// The counts of all leaves, by offset into the cache.
  std::map<std::uint64_t, std::uint64_t> leaves() const;
  std::uint64_t total() const;

  bool lists_all;
  std::vector<Symbol> symbols;
  std::vector<Stack> stacks;
};

inline std::array<Workload, 4> workloads() {
  return {Workload(1, false), Workload(2, false), Workload(3, false), Workload(4, true)};
}

}  // namespace jitfix::test
