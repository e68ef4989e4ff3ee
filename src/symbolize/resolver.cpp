#include "symbolize/resolver.h"

#include <algorithm>

#include "support/error.h"

namespace jitfix {
namespace {

/// Samples that begin this long after the last load are taken to be on another clock.
constexpr Nanoseconds kClockSlack = 5 * kSecond;
/// Bounds the memory that very deep overlaps take.
constexpr std::size_t kMostRememberedClaims = 16'000'000;

double in_seconds(Nanoseconds time) { return static_cast<double>(time) / kSecond; }

}  // namespace

Resolver::Resolver(const SymbolMap& map, const NameRules& rules, Reuse reuse)
    : map_(map), reuse_(reuse), functions_(map.symbols(), rules) {}

void Resolver::calibrate(const Recording& recording, Diagnostics& diagnostics) {
  calibrate_processes(recording, diagnostics);
  calibrate_clocks(recording, diagnostics);
}

void Resolver::calibrate_processes(const Recording& recording, Diagnostics& diagnostics) {
  const std::set<ProcessId>& tied = map_.processes();
  use_process_ = !tied.empty();
  if (recording.open_ended || recording.processes.size() != 1) return;

  only_process_ = *recording.processes.begin();
  // One process on each side: a container or a fork gives the same code two process ids.
  if (tied.size() == 1 && *tied.begin() != only_process_) {
    use_process_ = false;
    diagnostics.warn(
        "the symbols are those of process {}, and the profile is of process {}; the names are "
        "right only if that is the same run, as with a container or a fork",
        *tied.begin(), only_process_);
  }
}

void Resolver::calibrate_clocks(const Recording& recording, Diagnostics& diagnostics) {
  const Extent& samples = recording.sample_times;
  const Extent& loads = map_.load_times();
  if (reuse_ != Reuse::kAuto || samples.empty() || loads.empty()) return;

  const bool too_early = samples.last < loads.first;
  const bool too_late = samples.first > loads.last && samples.first - loads.last > kClockSlack;
  use_time_ = !too_early && !too_late;
  if (!use_time_) {
    diagnostics.warn(
        "samples ({:.3f} to {:.3f} s) and symbols ({:.3f} to {:.3f} s) seem to be on different "
        "clocks, so time is not used; record with 'perf record -k mono'. If you did, and began "
        "after the last compilation, --reuse last is right",
        in_seconds(samples.first), in_seconds(samples.last), in_seconds(loads.first),
        in_seconds(loads.last));
  }
}

Match Resolver::find(const Query& query) {
  if (Contest* contest = known_contest(query.address)) return settle(*contest, query);
  if (!claims_.extent.contains(query.address)) map_.find(query.address, claims_);
  if (claims_.newest_first.size() > 1) return settle(add_contest(claims_), query);

  if (claims_.newest_first.empty() || !could_have_run(claims_.newest_first.front(), query)) {
    return {nullptr, std::nullopt, claims_.extent};
  }
  const SymbolId only = claims_.newest_first.front();
  return {&functions_.of(only), only, claims_.extent};
}

SourceLine Resolver::source_at(const Match& match, Address address) {
  return match.symbol ? functions_.source_at(*match.symbol, address) : SourceLine{};
}

Extent Resolver::same_source_as(const Match& match, Address address) const {
  return match.symbol ? map_.symbols()[*match.symbol].row_at(address).extent : match.extent;
}

Resolver::Contest* Resolver::known_contest(Address address) {
  const auto next = contests_.lower_bound(address);
  const bool found = next != contests_.end() && next->second.claims.extent.contains(address);
  return found ? &next->second : nullptr;
}

Resolver::Contest& Resolver::add_contest(const Claims& claims) {
  if (remembered_claims_ > kMostRememberedClaims) {
    contests_.clear();
    remembered_claims_ = 0;
  }
  remembered_claims_ += claims.newest_first.size();
  Contest& contest = contests_[claims.extent.last];
  contest.claims = claims;
  return contest;
}

template <typename Predicate>
std::vector<SymbolId> Resolver::candidates(const Contest& contest, const Query& query,
                                           Predicate keep) {
  std::vector<SymbolId> result;
  for (const SymbolId id : contest.claims.newest_first) {
    if (keep(map_.symbols()[id]) && could_have_run(id, query)) result.push_back(id);
  }
  return result;
}

Match Resolver::settle(Contest& contest, const Query& query) {
  const Extent& extent = contest.claims.extent;
  if (goes_by_time(query)) {
    if (const auto id = loaded_at_time(contest, query)) return {&functions_.of(*id), id, extent};
    const auto timeless = [](const Symbol& symbol) { return symbol.loaded == 0; };
    return choose(candidates(contest, query, timeless), query, extent);
  }
  if (reuse_ == Reuse::kAuto && query.entry) {
    const auto entered = candidates(
        contest, query, [&](const Symbol& symbol) { return symbol.extent.first == *query.entry; });
    if (!entered.empty()) return choose(entered, query, extent);
  }
  const ProcessId process = process_of(query);
  if (!contest.verdicts.contains(process)) {
    const auto all = [](const Symbol&) { return true; };
    contest.verdicts[process] = choose(candidates(contest, query, all), query, extent);
  }
  return contest.verdicts[process];
}

std::optional<SymbolId> Resolver::loaded_at_time(Contest& contest, const Query& query) {
  const SymbolTable& symbols = map_.symbols();
  std::vector<SymbolId>& order = contest.latest_load_first;
  if (order.empty()) {
    order = contest.claims.newest_first;
    std::stable_sort(order.begin(), order.end(),
                     [&](SymbolId a, SymbolId b) { return symbols[a].loaded > symbols[b].loaded; });
  }
  const auto earlier = std::partition_point(
      order.begin(), order.end(), [&](SymbolId id) { return symbols[id].loaded > *query.time; });
  const ProcessId process = process_of(query);
  const auto latest = std::find_if(earlier, order.end(), [&](SymbolId id) {
    return process == 0 || symbols[id].process == 0 || symbols[id].process == process;
  });
  // Code that the latest load overwrote does not come back when that is unloaded.
  if (latest == order.end() || symbols[*latest].loaded == 0 || !could_have_run(*latest, query)) {
    return std::nullopt;
  }
  return *latest;
}

Match Resolver::choose(const std::vector<SymbolId>& candidates, const Query& query,
                       const Extent& extent) {
  if (candidates.empty()) return {nullptr, std::nullopt, extent};
  if (reuse_ == Reuse::kLast || reuse_ == Reuse::kFirst) {
    const SymbolId id = reuse_ == Reuse::kLast ? candidates.front() : candidates.back();
    return {&functions_.of(id), id, extent};
  }
  const Function& function = functions_.of(candidates);
  if (!function.shared) return {&function, candidates.front(), extent};
  if (reuse_ == Reuse::kError) {
    throw Error("several names claim address {:#x}: {}; --reuse auto, last or first would go on",
                query.address, function.name);
  }
  return {&function, std::nullopt, extent};
}

/// The process whose symbols apply, or 0 for those of all processes.
ProcessId Resolver::process_of(const Query& query) const {
  return use_process_ ? query.process.value_or(only_process_) : 0;
}

bool Resolver::could_have_run(SymbolId id, const Query& query) const {
  const Symbol& symbol = map_.symbols()[id];
  const ProcessId process = process_of(query);
  if (process != 0 && symbol.process != 0 && symbol.process != process) return false;
  return !goes_by_time(query) || (symbol.loaded <= *query.time && *query.time < symbol.unloaded);
}

}  // namespace jitfix
