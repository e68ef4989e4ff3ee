#pragma once

#include <future>
#include <span>
#include <string>
#include <string_view>

#include "callgrind/run_scanner.h"

namespace jitfix::callgrind {

/// Keeps the promise that totals never change. On another thread, it reads back the text that was
/// written for the rewritten blocks, and compares its costs with theirs.
class Auditor {
 public:
  /// `text` was written for a block that had `self_costs`.
  void add(std::string_view text, std::span<const Wide> self_costs, const Layout& layout);
  /// Throws unless all that was added has kept its costs. Call it before the layout changes, too.
  void finish();

 private:
  struct Batch {
    std::string text;
    Sums expected;
    std::size_t columns = 0;
  };

  void hand_over();
  void check();

  Batch filling_;
  Batch checking_;
  RunScanner scanner_;
  std::future<void> checked_;  ///< Declared last, so that it waits before the rest goes.
};

}  // namespace jitfix::callgrind
