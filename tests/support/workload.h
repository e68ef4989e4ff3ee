#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/sandbox.h"

namespace jitfix::test {

/// Random symbols, which overlap and leave gaps, and random stacks over them. It works out what a
/// profile of them should show by scanning all symbols, of which the last one wins.
struct Workload {
  static constexpr std::uint64_t kCache = 0x50000000;
  static constexpr std::uint64_t kCacheSize = 2048;
  static constexpr const char* kOptions = "--reuse last";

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

  explicit Workload(unsigned seed);

  /// Null in a gap.
  const Symbol* symbol_at(std::uint64_t address) const;
  std::string range_file() const;
  /// These two leave out what has no name.
  Costs flat() const;
  Costs cumulative() const;
  /// The counts of all leaves, by offset into the cache.
  std::map<std::uint64_t, std::uint64_t> leaves() const;
  std::uint64_t total() const;

  std::vector<Symbol> symbols;
  std::vector<Stack> stacks;
};

inline std::array<Workload, 3> workloads() { return {Workload(1), Workload(2), Workload(3)}; }

}  // namespace jitfix::test
