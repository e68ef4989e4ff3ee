#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/diagnostics.h"
#include "symbolize/claimed_ranges.h"
#include "symbolize/clock.h"
#include "symbolize/deep_overlaps.h"
#include "symbolize/name_rules.h"
#include "symbolize/processes.h"
#include "symbolize/query.h"
#include "symbolize/symbol_map.h"

namespace jitfix {

/// What to do at an address that several names claim.
enum class Reuse { kAuto, kLast, kFirst, kError };

/// Answers one profile's queries. All choosing between names happens here.
class Resolver {
 public:
  Resolver(const SymbolMap& map, const NameRules& rules, Reuse reuse, Processes processes,
           Clock clock);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;

  Answer symbolize(Query query);

  /// The verdict on cost that stays without a name.
  Verdict unnamed_in(std::optional<ProcessId> id) const;

  /// Whether the queries so far have changed what is known of the clocks. If so, all answers have
  /// to be asked for again.
  bool revise_clock() { return clock_.revise(); }
  /// With `--reuse error`, the complaint about the first answer that was shared.
  const std::optional<std::string>& conflict() const { return conflict_; }
  void forget_conflict() { conflict_.reset(); }

  FunctionTable& functions() { return functions_; }
  const FunctionTable& functions() const { return functions_; }
  const SymbolMap& map() const { return map_; }
  const Processes& processes() const { return processes_; }
  const Clock& clock() const { return clock_; }

 private:
  using Range = ClaimedRanges::Range;

  bool leaves_no_doubt(const Symbol& symbol, const When& when, const When& on_own_clock) const;
  const DeepOverlapIndex::Overlap* deep_overlap_for(const Query& query, ProcessId process);
  Answer answer_of(Choice choice, const Query& query, ProcessId process, const Extent& extent);

  Choice choose(Range& range, ProcessId process, const Query& query);
  Choice choose_in(const DeepOverlapIndex::Overlap& overlap);
  Choice choose_from_log(Range& range, ProcessId process, Query query);
  Choice choose_own(ProcessClaims& share, ProcessId process, const Query& query);
  Choice choose_inherited(Range& range, ProcessId process);
  bool has_rival_process(Range& range, ProcessId process);
  Choice choose_foreign(Range& range, ProcessId process, const Query& query);
  Choice choose_in_any_process(Range& range, const Query& query);
  Choice choose_by_time(ProcessClaims& share, const Extent& times);
  Choice choose_by_entry(ProcessClaims& share, ProcessId process, Address entry);
  Choice choose_loaded_late(ProcessClaims& share, const When& when);
  const Choice& choose_among_all(ProcessClaims& share);
  Choice choose_among(const std::vector<SymbolId>& candidates);

  void test_clock(const ProcessClaims& share, ProcessId process, Nanoseconds time);
  bool goes_by_time(const When& when) const { return reuse_ == Reuse::kAuto && when.is_known(); }

  const SymbolMap& map_;
  Reuse reuse_;
  Processes processes_;
  Clock clock_;
  FunctionTable functions_;
  std::optional<std::string> conflict_;

  ClaimedRanges ranges_;
  std::optional<DeepOverlapIndex> overlaps_;
};

}  // namespace jitfix
