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

void Resolver::calibrate(const Recording& recording, std::string_view clock_advice,
                         Diagnostics& diagnostics) {
  calibrate_processes(recording, diagnostics);
  calibrate_clocks(recording, clock_advice, diagnostics);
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

void Resolver::calibrate_clocks(const Recording& recording, std::string_view advice,
                                Diagnostics& diagnostics) {
  const Extent& samples = recording.sample_times;
  const Extent& loads = map_.load_times();
  if (reuse_ != Reuse::kAuto || samples.empty() || loads.empty()) return;

  const bool too_early = samples.last < loads.first;
  const bool too_late = samples.first > loads.last && samples.first - loads.last > kClockSlack;
  use_time_ = !too_early && !too_late;
  if (!use_time_) {
    diagnostics.warn(
        "samples ({:.3f} to {:.3f} s) and symbols ({:.3f} to {:.3f} s) seem to be on different "
        "clocks, so time is not used; {}. If you did, and began "
        "after the last compilation, --reuse last is right",
        in_seconds(samples.first), in_seconds(samples.last), in_seconds(loads.first),
        in_seconds(loads.last), advice);
  }
}

Answer Resolver::symbolize(const Query& query) {
  const Address address = query.instruction();
  Contest* contest = known_contest(address);
  if (contest == nullptr) {
    if (!claims_.extent.contains(address)) map_.find(address, claims_);
    if (claims_.newest_first.size() > 1) contest = &add_contest(claims_);
  }
  if (contest != nullptr)
    return answer_of(settle(*contest, query), address, contest->claims.extent);
  if (claims_.newest_first.empty() || !could_have_run(claims_.newest_first.front(), query)) {
    return answer_of({}, address, claims_.extent);
  }
  const SymbolId only = claims_.newest_first.front();
  return answer_of({{&functions_.of(only), Certainty::kCertain}, only}, address, claims_.extent);
}

Answer Resolver::answer_of(const Choice& choice, Address address, const Extent& extent) {
  Answer answer{choice.verdict, {}, nullptr, extent, extent};
  if (!choice.symbol) {
    if (answer) answer.frames = {&answer.function->as_frame, 1};
    return answer;
  }
  answer.symbol = &map_.symbols()[*choice.symbol];
  answer.code = answer.symbol->extent;
  const auto [row, row_extent] = answer.symbol->row_at(address);
  answer.frames = functions_.frames_of(*choice.symbol, row);
  answer.extent.narrow_to(row_extent);
  return answer;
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

Resolver::Choice Resolver::settle(Contest& contest, const Query& query) {
  if (goes_by_time(query)) {
    const std::vector<SymbolId> alive = alive_in(contest, query);
    const auto timeless = [](const Symbol& symbol) { return symbol.loaded == 0; };
    return choose(alive.empty() ? candidates(contest, query, timeless) : alive, query);
  }
  const auto key = std::pair(process_of(query), query.entry);
  if (const auto known = contest.choices.find(key); known != contest.choices.end())
    return known->second;
  return contest.choices[key] = settle_by_entry(contest, query);
}

Resolver::Choice Resolver::settle_by_entry(Contest& contest, const Query& query) {
  if (!query.entry)
    return choose(candidates(contest, query, [](const Symbol&) { return true; }), query);
  const auto entered = candidates(
      contest, query, [&](const Symbol& symbol) { return symbol.extent.first == *query.entry; });
  if (reuse_ != Reuse::kAuto || entered.empty())
    return settle(contest, {query.instruction(), query.process});
  Choice choice = choose(entered, query);
  choice.verdict.certainty = std::min(choice.verdict.certainty, Certainty::kInferred);
  return choice;
}

/// The symbols with a time that had the address during the query's, the latest first.
std::vector<SymbolId> Resolver::alive_in(Contest& contest, const Query& query) {
  const SymbolTable& symbols = map_.symbols();
  std::vector<SymbolId>& order = contest.latest_load_first;
  if (order.empty()) {
    order = contest.claims.newest_first;
    std::ranges::stable_sort(order, std::greater(),
                             [&](SymbolId id) { return symbols[id].loaded; });
  }
  const Extent& times = query.when.times;
  const ProcessId process = process_of(query);
  std::vector<SymbolId> alive;
  auto id = std::ranges::partition_point(
      order, [&](SymbolId one) { return symbols[one].loaded > times.last; });
  for (; id != order.end() && symbols[*id].loaded != 0; ++id) {
    const Symbol& symbol = symbols[*id];
    if (process != 0 && symbol.process != 0 && symbol.process != process) continue;
    if (could_have_run(*id, query)) alive.push_back(*id);
    // Code that a load overwrote does not come back when that is unloaded.
    if (symbol.loaded <= times.first) break;
  }
  return alive;
}

Resolver::Choice Resolver::choose(const std::vector<SymbolId>& candidates, const Query& query) {
  if (candidates.empty()) return {};
  if (reuse_ == Reuse::kLast || reuse_ == Reuse::kFirst) {
    const SymbolId id = reuse_ == Reuse::kLast ? candidates.front() : candidates.back();
    return {{&functions_.of(id), Certainty::kInferred}, id};
  }
  const Function& function =
      candidates.size() == 1 ? functions_.of(candidates.front()) : functions_.of(candidates);
  if (!function.shared) return {{&function, Certainty::kCertain}, candidates.front()};
  if (reuse_ == Reuse::kError) {
    throw Error("several names claim address {:#x}: {}; --reuse auto, last or first would go on",
                query.instruction(), function.name);
  }
  return {{&function, Certainty::kShared}};
}

/// The process whose symbols apply, or 0 for those of all processes.
ProcessId Resolver::process_of(const Query& query) const {
  return use_process_ ? query.process.value_or(only_process_) : 0;
}

bool Resolver::could_have_run(SymbolId id, const Query& query) const {
  const Symbol& symbol = map_.symbols()[id];
  const ProcessId process = process_of(query);
  if (process != 0 && symbol.process != 0 && symbol.process != process) return false;
  const Extent& times = query.when.times;
  return !goes_by_time(query) || (symbol.loaded <= times.last && times.first < symbol.unloaded);
}

}  // namespace jitfix
