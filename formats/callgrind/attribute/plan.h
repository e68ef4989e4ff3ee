#pragma once

#include <span>
#include <vector>

#include "callgrind/attribute/attribution.h"
#include "callgrind/attribute/namer.h"
#include "callgrind/read/run_scanner.h"

namespace jitfix::callgrind {

/// A call or a jump, with both its ends in the output.
struct Transfer {
  /// Whether it is a jump out of its function, which is written as a call.
  bool crosses() const {
    return record->is_jump() && record->target.function == kNoName &&
           site.owner.function != target.owner.function;
  }

  const Record* record = nullptr;
  OutputPosition site;
  OutputPosition target;
};

/// The lists of one plan after another. Each has the order of the records.
struct PlanLists {
  void clear() {
    stretches.clear();
    transfers.clear();
    callers.clear();
  }

  std::vector<Stretch> stretches;
  std::vector<Transfer> transfers;
  std::vector<NameId> callers;  ///< For `frfn=`.
};

/// Where each line of a block goes. It refers to the block's text, and to the end of PlanLists.
struct Plan {
  OutputPosition entry;            ///< Where calls to the block arrive.
  std::uint64_t entry_column = 0;  ///< The same, as the input has it.
  bool is_split = false;
  std::span<Stretch> stretches;
  std::span<Transfer> transfers;
  std::vector<Answer> symbols;  ///< An answer for each that was met.
  Extent moved;                 ///< The addresses that got a name.
};

/// What attribution works with. None of it carries anything from one block to the next.
struct Planner {
  const KnownFacts& known;
  Namer& namer;
  RunScanner& scanner;
};

/// Whether anything in the block gets a name. Most blocks are copied, and need no plan.
bool changes(const Block& block, const BlockFacts& facts, const Planner& planner);

/// For a block that does not change, and yet cannot be copied.
PlanLists plan_unchanged(const Block& block);

/// Decides which function each line and each call target of the block belongs to, and adds that to
/// `lists`. The memory of `plan` is reused.
void make_plan(const Block& block, const BlockFacts& facts, const Planner& planner,
               PlanLists& lists, Plan& plan);

}  // namespace jitfix::callgrind
