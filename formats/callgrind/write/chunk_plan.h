#pragma once

#include <vector>

#include "callgrind/attribute/plan.h"
#include "callgrind/attribute/tail_calls.h"

namespace jitfix::callgrind {

/// All that the writer needs to know of one chunk, so that the next can be planned meanwhile.
struct ChunkPlan {
  /// One block. Its parts of `lists` follow those of the steps before.
  struct Step {
    const Block* block = nullptr;
    bool is_planned = false;
    std::vector<TailCall> added_calls = {};
  };

  void clear() {
    steps.clear();
    lists.clear();
    new_names.clear();
  }

  std::vector<Step> steps;
  PlanLists lists;
  std::vector<const Name*> new_names;
};

}  // namespace jitfix::callgrind
