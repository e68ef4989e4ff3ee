#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/sandbox.h"

namespace jitfix::test {

/// A Callgrind or Cachegrind profile, read the plain way and without any code of jitfix's readers.
struct CallgrindModel {
  struct Line {
    std::string object;
    std::string file;
    std::string function;
    std::uint64_t address = 0;
    std::uint64_t line = 0;
    std::uint64_t cost = 0;  ///< In the first event.
  };

  struct Call {
    Line site;  ///< With the inclusive cost.
    Line target;
    std::uint64_t count = 0;
  };

  explicit CallgrindModel(std::string_view text);

  /// Self costs in `object`. A name loses its suffixes, unless they are part of a `known` name.
  Costs self_costs(const std::string& object = "[jit]", const Costs& known = {}) const;
  /// Self costs plus those of the calls that are made.
  Costs inclusive_costs(const std::string& object = "[jit]") const;
  /// Call counts by `caller -> callee`, between functions of `object`.
  Costs call_counts(const std::string& object = "[jit]") const;
  /// The functions whose incoming calls do not cost what they and their outgoing calls cost.
  std::set<std::string> unbalanced() const;

  std::vector<Line> lines;
  std::vector<Call> calls;
  std::vector<std::uint64_t> totals;
};

}  // namespace jitfix::test
