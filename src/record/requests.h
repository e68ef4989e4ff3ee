#pragma once

#include "record/events.h"
#include "record/plan.h"

namespace jitfix::record {

/// What a run has left in the raw folder.
struct Remains {
  ProcessId first_process = 0;
  Events events;
  std::map<ProcessId, fs::path> profiles;
  std::set<ProcessId> with_symbols;
};

/// A request like `model` for each profile that has JIT code. The first writes the plan's output.
std::vector<Request> requests_for(const RecordPlan& plan, const Remains& remains, Request model,
                                  Diagnostics& diagnostics);

}  // namespace jitfix::record
