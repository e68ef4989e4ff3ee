#pragma once

#include "record/plan.h"

namespace jitfix::record {

/// Records the process that runs already, and copies its symbol files into the raw folder. The
/// process goes on. A JVM is given jitfix's agent; any other runtime must be writing symbols.
void record_running_process(const RecordPlan& plan, Diagnostics& diagnostics);

}  // namespace jitfix::record
