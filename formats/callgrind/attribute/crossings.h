#pragma once

#include <span>

#include "callgrind/attribute/placer.h"
#include "callgrind/attribute/tail_calls.h"

namespace jitfix::callgrind {

/// Whether a jump leaves its function, and so is written as a call.
inline bool leaves_function(const Record& jump, const OutputPosition& site,
                            const OutputPosition& target) {
  return jump.target.function == kNoName && site.owner.function != target.owner.function;
}

/// Tells `graph` what the functions cost that `block` was split into, and how often control crossed
/// from one into another. A recorded jump gives its count. So does falling through, if jumps were
/// recorded: it is what is left of an instruction's executions when the jumps are taken off.
void find_crossings(const Block& block, std::span<const Stretch> stretches, const Layout& layout,
                    Placer& placer, bool jumps_recorded, TailCallGraph& graph);

}  // namespace jitfix::callgrind
