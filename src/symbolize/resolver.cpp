#include "symbolize/resolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace jitfix {
namespace {

/// Logging a load takes a moment, so a sample this close to one says nothing about the clock.
constexpr Nanoseconds kClockTolerance = kSecond / 1000;
/// Process ids are reused, so a chain of parents could go round.
constexpr int kMostGenerations = 64;

}  // namespace

Resolver::Resolver(const SymbolMap& map, const NameRules& rules, Reuse reuse, Processes processes,
                   Clock clock)
    : map_(map),
      reuse_(reuse),
      processes_(std::move(processes)),
      clock_(std::move(clock)),
      functions_(map.symbols(), rules),
      ranges_(map, processes_) {}

Answer Resolver::symbolize(Query query) {
  const When on_own_clock = clock_.has_logs() ? query.when : When{};
  query.when = clock_.is_used() ? clock_.translate(query.when) : When{};
  ranges_.forget_if_many();
  const Address address = query.instruction();
  const ProcessId process = processes_.of_sample(query.process);
  if (const DeepOverlapIndex::Overlap* overlap = deep_overlap_for(query, process)) {
    return answer_of(choose_in(*overlap), query, process, overlap->extent);
  }
  if (!ranges_.has(address)) {
    // Most addresses leave nothing to choose, and need not be remembered.
    const auto& [extent, claims] = ranges_.claims_at(address);
    if (claims.empty()) return answer_of({}, query, process, extent);
    const bool is_own =
        process == 0 || processes_.owner_of(map_.symbols()[claims.front()]) == process;
    if (claims.size() == 1 && is_own &&
        leaves_no_doubt(map_.symbols()[claims.front()], query.when, on_own_clock)) {
      return answer_of(choose_among(claims), query, process, extent);
    }
  }
  Range& range = ranges_.at(address);
  if (range.first_logged == nullptr) {
    return answer_of(choose(range, process, query), query, process, range.extent);
  }
  query.when = on_own_clock;
  return answer_of(choose_from_log(range, process, query), query, process, range.extent);
}

/// Null unless symbols nest deeply, and nothing but order can choose.
const DeepOverlapIndex::Overlap* Resolver::deep_overlap_for(const Query& query, ProcessId process) {
  if (!ranges_.are_crowded()) return nullptr;
  const bool may_go_by_entry = query.entry && reuse_ == Reuse::kAuto;
  if (goes_by_time(query.when) || clock_.has_logs() || may_go_by_entry ||
      !processes_.owns_all(process)) {
    return nullptr;
  }
  if (!overlaps_) overlaps_.emplace(map_.symbols(), functions_);
  return overlaps_->at(query.instruction());
}

Choice Resolver::choose_in(const DeepOverlapIndex::Overlap& overlap) {
  if (reuse_ == Reuse::kAuto || reuse_ == Reuse::kError) {
    return {{&functions_.listing_of(overlap.newest, overlap.functions), Certainty::kShared}};
  }
  const SymbolId id = reuse_ == Reuse::kFirst ? overlap.oldest : overlap.newest.front();
  return {{&functions_.of(id), Certainty::kInferred, Assumption::kOrder}, id};
}

/// Whether time cannot speak against the only symbol at an address.
bool Resolver::leaves_no_doubt(const Symbol& symbol, const When& when,
                               const When& on_own_clock) const {
  if (goes_by_time(on_own_clock)) return false;
  return !goes_by_time(when) ||
         (clock_.is_verified() && symbol.loaded != 0 && symbol.loaded <= when.times.first &&
          when.times.first < symbol.unloaded);
}

Verdict Resolver::unnamed_in(std::optional<ProcessId> id) const {
  const ProcessId process = processes_.of_sample(id);
  return {.process_without_symbols =
              processes_.has_symbols(process) || processes_.has_symbols(0) ? 0 : process};
}

Answer Resolver::answer_of(Choice choice, const Query& query, ProcessId process,
                           const Extent& extent) {
  const Nanoseconds latest = clock_.is_verified() ? query.when.times.last : kForever;
  if (latest > processes_.whole_until(process)) choice.verdict.assume(Assumption::kCutOffFile);
  Answer answer{choice.verdict, {}, nullptr, extent, extent};
  answer.process_without_symbols = unnamed_in(query.process).process_without_symbols;
  if (!answer) return answer;
  if (!choice.symbol) {
    answer.frames = {&answer.function->as_frame, 1};
    if (reuse_ == Reuse::kError && !conflict_) {
      conflict_ = fmt::format(
          "several names claim address {:#x}: {}; --reuse auto, last or first would go on",
          query.instruction(), answer.function->name);
    }
    return answer;
  }
  answer.symbol = &map_.symbols()[*choice.symbol];
  answer.code = answer.symbol->extent;
  const auto [row, row_extent] = answer.symbol->row_at(query.instruction());
  answer.frames = functions_.frames_of(*choice.symbol, row);
  if (answer.frames.size() > 1) answer.inlined = answer.frames.front().function;
  answer.extent.narrow_to(row_extent);
  return answer;
}

/// A process's own code comes first, then what it has inherited, then that of a stranger.
Choice Resolver::choose(Range& range, ProcessId process, const Query& query) {
  const bool is_timed = goes_by_time(query.when);
  if (process == 0 && is_timed && range.by_owner.size() > 1) {
    return choose_in_any_process(range, query);
  }
  ProcessClaims& share = ranges_.share_of(range, process);
  Choice own = choose_own(share, process, query);
  const bool time_has_decided = is_timed && share.occupants.has_load_by(query.when.times.first);
  if (time_has_decided && own.verdict && clock_.is_verified()) return own;

  Choice other = process != 0 ? choose_inherited(range, process) : Choice{};
  if (process != 0 && !other.verdict) other = choose_foreign(range, process, query);
  if (is_timed && !other.verdict) test_clock(share, process, query.when.times.last);
  if (own.verdict) {
    if ((other.verdict && other.verdict.function != own.verdict.function) ||
        has_rival_process(range, process)) {
      own.verdict.assume(time_has_decided ? Assumption::kClock : Assumption::kOwnCodeFirst);
    }
    return own;
  }
  if (!other.verdict || time_has_decided) {
    return is_timed ? choose_loaded_late(share, query.when) : own;
  }
  if (!share.occupants.all().empty() && !clock_.is_verified()) {
    other.verdict.assume(Assumption::kClock);
  }
  if (has_rival_process(range, process)) other.verdict.assume(Assumption::kOwnCodeFirst);
  return other;
}

/// Whether another process, which `process` may have inherited from, had other code there.
bool Resolver::has_rival_process(Range& range, ProcessId process) {
  const auto may_be_ancestor = [&](ProcessId owner) {
    return range.by_owner.contains(owner) && processes_.may_inherit(process, owner);
  };
  if (process == 0 || range.by_owner.size() == 1) return false;
  const bool has_other =
      processes_.may_inherit_within_profile(process)
          ? std::ranges::any_of(range.by_owner,
                                [&](const auto& owner) { return may_be_ancestor(owner.first); })
          : std::ranges::any_of(processes_.outsiders(), may_be_ancestor);
  return has_other && !choose_among_all(ranges_.share_of(range, 0)).symbol;
}

Choice Resolver::choose_from_log(Range& range, ProcessId process, Query query) {
  const Symbol& first = *range.first_logged;
  const When when =
      goes_by_time(query.when) ? clock_.on_log_clock(query.when, first.file, first.loaded) : When{};
  query.when = {};
  const Choice timeless = choose(range, process, query);
  if (!when.is_known() || !timeless.verdict) return timeless;
  const ProcessId owner = ranges_.share_of(range, process).occupants.all().empty() ? 0 : process;
  Choice choice = choose_among(ranges_.share_of(range, owner).occupants.during(when.times));
  if (!choice.verdict) return timeless;
  choice.verdict.assume(timeless.symbol ? timeless.verdict.assumption : Assumption::kLogClock);
  if (owner != process) choice.verdict.assume(Assumption::kOtherProcess);
  return choice;
}

Choice Resolver::choose_own(ProcessClaims& share, ProcessId process, const Query& query) {
  if (goes_by_time(query.when)) return choose_by_time(share, query.when.times);
  const Choice& among_all = choose_among_all(share);
  if (among_all.symbol || !among_all.verdict || !query.entry || reuse_ != Reuse::kAuto) {
    return among_all;
  }
  const auto known = share.by_entry.find(*query.entry);
  if (known != share.by_entry.end()) return known->second;
  return share.by_entry[*query.entry] = choose_by_entry(share, process, *query.entry);
}

/// What the nearest ancestor had there when it forked.
Choice Resolver::choose_inherited(Range& range, ProcessId process) {
  Assumption assumption =
      processes_.has_symbols(process) ? Assumption::kNone : Assumption::kOtherProcess;
  const Recording::Fork* fork = processes_.fork_of(process);
  for (int generation = 0; fork != nullptr && generation < kMostGenerations; ++generation) {
    ProcessClaims& share = ranges_.share_of(range, fork->parent);
    const When when = clock_.is_used() ? clock_.translate({fork->times}) : When{};
    Choice choice =
        goes_by_time(when) ? choose_by_time(share, when.times) : choose_among_all(share);
    const Nanoseconds latest = clock_.is_verified() ? when.times.last : kForever;
    if (latest > processes_.whole_until(fork->parent)) assumption = Assumption::kCutOffFile;
    if (!clock_.is_verified() && !choice.verdict && !share.occupants.all().empty()) {
      assumption = std::max(assumption, Assumption::kClock);
    }
    if (choice.verdict) {
      choice.verdict.assume(assumption);
      // The ancestor may have replaced what it had itself inherited only after the fork.
      const bool is_settled = goes_by_time(when) && clock_.is_verified() &&
                              share.occupants.has_load_by(when.times.first);
      if (!is_settled && processes_.fork_of(fork->parent) != nullptr) {
        choice.verdict.assume(Assumption::kOwnCodeFirst);
      }
      return choice;
    }
    fork = processes_.fork_of(fork->parent);
  }
  return {};
}

Choice Resolver::choose_foreign(Range& range, ProcessId process, const Query& query) {
  std::vector<SymbolId> candidates;
  Choice choice;
  for (const ProcessId outsider : processes_.outsiders()) {
    if (!range.by_owner.contains(outsider) || !processes_.may_inherit(process, outsider)) {
      continue;
    }
    ProcessClaims& share = ranges_.share_of(range, outsider);
    const bool is_first = candidates.empty();
    candidates.insert(candidates.end(), share.occupants.all().begin(), share.occupants.all().end());
    if (is_first) choice = choose_own(share, outsider, query);
    if (is_first && !choice.verdict && goes_by_time(query.when)) {
      choice = choose_loaded_late(share, query.when);
    }
    if (!is_first) choice = {};
  }
  if (!choice.verdict && !goes_by_time(query.when)) choice = choose_among(candidates);
  choice.verdict.assume(Assumption::kOtherProcess);
  return choice;
}

Choice Resolver::choose_in_any_process(Range& range, const Query& query) {
  std::vector<SymbolId> candidates;
  for (const auto& [owner, ids] : range.by_owner) {
    const Occupants occupants(map_.symbols(), ids);
    const std::vector<SymbolId> timed = occupants.during(query.when.times);
    const std::vector<SymbolId>& found = timed.empty() ? occupants.timeless() : timed;
    candidates.insert(candidates.end(), found.begin(), found.end());
  }
  std::ranges::sort(candidates, std::greater());
  Choice choice = choose_among(candidates);
  // One of them may have inherited what another has since replaced.
  if (!choose_among_all(ranges_.share_of(range, 0)).symbol) {
    choice.verdict.assume(Assumption::kOwnCodeFirst);
  }
  return choice;
}

Choice Resolver::choose_by_time(ProcessClaims& share, const Extent& times) {
  const Occupants& occupants = share.occupants;
  if (occupants.timeless().size() == occupants.all().size()) return choose_among_all(share);
  std::vector<SymbolId> candidates = occupants.during(times);
  if (candidates.empty() || !occupants.has_load_by(times.first)) {
    const auto is_there = [&](SymbolId id) { return times.first < map_.symbols()[id].unloaded; };
    std::ranges::copy_if(occupants.timeless(), std::back_inserter(candidates), is_there);
  }
  Choice choice = choose_among(candidates);
  if (!clock_.is_verified() && !choose_among_all(share).symbol) {
    choice.verdict.assume(Assumption::kClock);
  }
  return choice;
}

/// The one function that starts at `entry`, if it is among the occupants.
Choice Resolver::choose_by_entry(ProcessClaims& share, ProcessId process, Address entry) {
  const auto starts_there = [&](SymbolId id) { return map_.symbols()[id].extent.first == entry; };
  std::vector<SymbolId> entered;
  std::ranges::copy_if(share.occupants.all(), std::back_inserter(entered), starts_there);
  if (entered.empty()) return choose_among_all(share);
  const Function& function = functions_.of(entered.front());
  const auto is_rival = [&](SymbolId id) {
    return starts_there(id) && &functions_.of(id) != &function;
  };
  if (std::ranges::any_of(ranges_.share_of(ranges_.at(entry), process).occupants.all(), is_rival)) {
    return choose_among_all(share);
  }
  return {{&function, Certainty::kInferred, Assumption::kEntry}, entered.front()};
}

/// For a time at which nothing is known to have been there.
Choice Resolver::choose_loaded_late(ProcessClaims& share, const When& when) {
  const Nanoseconds time = when.times.last;
  const SymbolId* next = share.occupants.next_after(time);
  if (next == nullptr || map_.symbols()[*next].loaded - time > Occupants::kLongestLogDelay) {
    return {};
  }
  Choice choice = choose_among({*next});
  // A mark comes before the load, so what ran earlier may be inherited code that is not listed.
  const bool ends_in_mark = clock_.is_verified() && when.times.first != time;
  if (ends_in_mark || share.occupants.has_load_by(time)) {
    choice.verdict.assume(Assumption::kLateLoad);
  }
  if (!clock_.is_verified() && !choose_among_all(share).symbol) {
    choice.verdict.assume(Assumption::kClock);
  }
  return choice;
}

const Choice& Resolver::choose_among_all(ProcessClaims& share) {
  if (!share.among_all) share.among_all = choose_among(share.occupants.all());
  return *share.among_all;
}

Choice Resolver::choose_among(const std::vector<SymbolId>& candidates) {
  if (candidates.empty()) return {};
  const SymbolId id = reuse_ == Reuse::kFirst ? candidates.back() : candidates.front();
  const Function& function = functions_.of(id);
  const auto is_same = [&](SymbolId other) { return &functions_.of(other) == &function; };
  if (std::ranges::all_of(candidates, is_same)) return {{&function, Certainty::kCertain}, id};
  if (reuse_ == Reuse::kLast || reuse_ == Reuse::kFirst) {
    return {{&function, Certainty::kInferred, Assumption::kOrder}, id};
  }
  return {{&functions_.listing_of(candidates), Certainty::kShared}};
}

void Resolver::test_clock(const ProcessClaims& share, ProcessId process, Nanoseconds time) {
  const Occupants& occupants = share.occupants;
  if (clock_.is_verified() || occupants.all().empty() || !occupants.timeless().empty()) return;
  if (!occupants.has_load_by(time + kClockTolerance)) return clock_.observe(true);
  const std::vector<SymbolId> there = occupants.during({time, time});
  const bool is_dead = !there.empty() && ranges_.overwritten_at(there.front(), process) <
                                             time - std::min(time, kClockTolerance);
  const SymbolId* next = occupants.next_after(time);
  clock_.observe(is_dead &&
                 (next == nullptr || map_.symbols()[*next].loaded > time + kClockTolerance));
}

}  // namespace jitfix
