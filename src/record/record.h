#pragma once

#include "record/plan.h"

namespace jitfix::record {

struct Recorded {
  std::optional<int> status;  ///< The command's. A process that was attached to has none.
  /// Those that rewrite all that was recorded. They refer to the plan.
  std::vector<Request> requests;
  Diagnostics diagnostics;
};

Recorded record(const RecordPlan& plan, const Request& request);

}  // namespace jitfix::record
