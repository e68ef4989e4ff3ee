#pragma once

#include "callgrind/attribute/plan.h"
#include "callgrind/attribute/tail_calls.h"

namespace jitfix::callgrind {

/// Tells `graph` what the functions cost that a block was split into, and how often control crossed
/// from one into another. A recorded jump gives its count. So does falling through, if jumps were
/// recorded: it is what is left of an instruction's executions when the jumps are taken off.
void find_crossings(const Plan& plan, const Layout& layout, bool jumps_recorded,
                    TailCallGraph& graph);

}  // namespace jitfix::callgrind
