#pragma once

#include "record/events.h"
#include "record/plan.h"
#include "record/process.h"

namespace jitfix::record {

/// What the user can do about JIT code without symbols in `profile`, a sentence for each way.
std::vector<std::string> advice_on_symbols(const RecordPlan& plan, const Events& events,
                                           const fs::path& profile);

/// Tells of the work that the profiles lack, and why.
void explain_losses(const RecordPlan& plan, const Events& events, const Finished& finished,
                    const std::set<ProcessId>& without_profile, Diagnostics& diagnostics);

}  // namespace jitfix::record
