#pragma once

#include <vector>

#include "callgrind/attribute/plan.h"
#include "callgrind/attribute/tail_calls.h"

namespace jitfix::callgrind {

/// All that the writer needs to know of one chunk, so that the next can be planned meanwhile.
struct ChunkPlan {
  /// One block. Its parts of the lists below follow those of the steps before.
  struct Step {
    const Block* block = nullptr;
    bool is_planned = false;
    std::vector<TailCall> added_calls = {};
  };

  void clear() {
    steps.clear();
    stretches.clear();
    transfers.clear();
    callers.clear();
    new_names.clear();
  }

  void append(const Plan& plan) {
    stretches.insert(stretches.end(), plan.stretches.begin(), plan.stretches.end());
    transfers.insert(transfers.end(), plan.transfers.begin(), plan.transfers.end());
    callers.insert(callers.end(), plan.callers.begin(), plan.callers.end());
  }

  std::vector<Step> steps;
  std::vector<Stretch> stretches;
  std::vector<Transfer> transfers;
  std::vector<NameId> callers;
  std::vector<const Name*> new_names;
};

}  // namespace jitfix::callgrind
