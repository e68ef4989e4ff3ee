#pragma once

#include <cstdint>
#include <vector>

#include "callgrind/block.h"
#include "callgrind/placer.h"

namespace jitfix::callgrind {

/// Control passing from one function into another without a call instruction.
struct TailCall {
  Spot site;
  Spot target;
  std::uint64_t count = 0;
  std::vector<Cost> inclusive;
};

/// Whether a jump leaves its function, and so is written as a call.
inline bool leaves_function(const Record& jump, const Spot& site, const Spot& target) {
  return jump.target.function == kNoName && site.owner.function != target.owner.function;
}

/// The calls that connect the functions a block was split into, so that the inclusive cost of each
/// is again its own cost plus that of its calls.
///
/// - A recorded jump gives its count. So does falling through, where jumps were recorded: it is
/// what
///   is left of an instruction's executions when the jumps to it are taken off.
/// - A function that neither reaches is called from the block's entry, as often as its lowest
///   instruction ran.
/// - A function's inclusive cost is shared among the ways into it by their counts. A way that
/// closes
///   a cycle gets none, since that cost is already being counted.
std::vector<TailCall> infer_tail_calls(const Block& block, const std::vector<Stretch>& stretches,
                                       const Layout& layout, Placer& placer, bool jumps_recorded);

}  // namespace jitfix::callgrind
