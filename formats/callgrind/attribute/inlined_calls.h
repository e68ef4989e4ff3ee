#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "callgrind/attribute/plan.h"
#include "callgrind/attribute/tail_calls.h"

namespace jitfix::callgrind {

/// For `--inlines functions`: moves inlined code into functions of its own, `NAME (inlined)`, and
/// adds up the calls that connect them. Their costs are exact. How often an inlined body ran cannot
/// be known, since it may lie in several pieces, so each call has the count 1.
class InlinedCalls {
 public:
  InlinedCalls(Namer& namer, FunctionTable& functions, const Layout& layout)
      : namer_(namer), functions_(functions), layout_(layout) {}

  void split_off(const Block& block, const BlockFacts& facts, Plan& plan);
  /// Those since the last time.
  std::vector<TailCall> take_calls();

 private:
  /// Books `costs` to each call that leads to the instruction at `place`, and returns its function.
  Attribution enter(const Answer& answer, const OutputPosition& place, NameId listed_under,
                    const Sums& costs);

  Namer& namer_;
  FunctionTable& functions_;
  const Layout& layout_;
  std::map<std::tuple<NameId, NameId, std::uint32_t, NameId>, TailCall> calls_;
};

}  // namespace jitfix::callgrind
