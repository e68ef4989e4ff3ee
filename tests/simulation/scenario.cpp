#include "simulation/scenario.h"

#include <fmt/format.h>

#include <algorithm>

namespace jitfix::simulation {
namespace {

using Kind = Event::Kind;

constexpr std::array kProfileKinds = {ProfileKind::kPerf, ProfileKind::kPlainScript,
                                      ProfileKind::kPerf, ProfileKind::kCallgrind,
                                      ProfileKind::kFolded};
constexpr std::array kSymbolKinds = {
    SymbolKind::kRanges,  SymbolKind::kDump,  SymbolKind::kOneDumpForAll, SymbolKind::kRanges,
    SymbolKind::kPerfMap, SymbolKind::kV8Log, SymbolKind::kV8LogAndDump};
/// So few that each sample can have a bit of a sum.
constexpr std::size_t kMostSamples = 60;

bool has_true_times(SymbolKind kind) {
  return kind != SymbolKind::kPerfMap && kind != SymbolKind::kV8Log;
}

Habits habits_for(unsigned seed, ProfileKind profile, SymbolKind symbols) {
  std::mt19937 random(seed);
  const auto maybe = [&](bool is_possible) { return random() % 2 == 0 && is_possible; };
  const bool is_v8 = symbols == SymbolKind::kV8Log || symbols == SymbolKind::kV8LogAndDump;
  const bool shows_tasks = profile == ProfileKind::kPerf;
  const bool is_timed =
      (shows_tasks || profile == ProfileKind::kCallgrind) && has_true_times(symbols);
  Habits habits;
  habits.recompiles = maybe(true);
  habits.moves = maybe(symbols != SymbolKind::kV8LogAndDump);
  habits.unloads = maybe(symbols == SymbolKind::kRanges);
  habits.has_threads = maybe(shows_tasks || profile == ProfileKind::kPlainScript);
  habits.logs_late = maybe(symbols == SymbolKind::kRanges && shows_tasks) && maybe(true);
  if (habits.logs_late) return habits;
  habits.forks = maybe(!is_v8);
  habits.execs = maybe(shows_tasks);
  // In a dump that all processes share, a move cannot say which owner of an id loaded the code.
  const bool moves_in_one_dump = habits.moves && symbols == SymbolKind::kOneDumpForAll;
  habits.reuses_ids = maybe(shows_tasks && habits.forks && !moves_in_one_dump);
  habits.has_silent_children = maybe(shows_tasks);
  habits.runs_unlisted_code = maybe(is_timed);
  habits.runs_in_vacated_cells = maybe(is_timed);
  return habits;
}

}  // namespace

Scenario::Scenario(unsigned its_seed)
    : seed(its_seed),
      profile_kind(kProfileKinds.at(seed % kProfileKinds.size())),
      symbol_kind(kSymbolKinds.at(seed % kSymbolKinds.size())),
      exec_appends(seed % 3 != 0 && symbol_kind < SymbolKind::kV8Log),
      world(seed, habits_for(seed, profile_kind, symbol_kind), static_cast<int>(8 + seed % 43)) {
  std::erase_if(world.events, [count = std::size_t{0}](const Event& event) mutable {
    return event.kind == Kind::kSample && ++count > kMostSamples;
  });
  const std::vector<const Event*> all = samples();
  Event blocked = *all[seed % all.size()];
  const Habits& habits = world.habits;
  // Without a time, nothing can tell unlisted code from listed code at the same address.
  has_off_cpu_sample = profile_kind == ProfileKind::kPerf && seed % 11 < 2 &&
                       !blocked.stack.front().truth.empty() && !habits.reuses_ids &&
                       !habits.has_silent_children && (!habits.execs || exec_appends);
  blocked.time = kOffCpuTime;
  if (has_off_cpu_sample) world.events.push_back(blocked);
}

Files Scenario::profiles() const {
  constexpr std::array<std::int64_t, 4> kSkews = {0, -20'000'000, 900'000, 137'000'000};
  switch (profile_kind) {
    case ProfileKind::kPerf:
      return {{"profile", full_script_of(world)}, {"data", perf_data_of(world)}};
    case ProfileKind::kPlainScript:
      return {{"profile", plain_script_of(world, kSkews.at(seed % kSkews.size()))}};
    case ProfileKind::kCallgrind: return {{"profile", callgrind_parts_of(world)}};
    case ProfileKind::kFolded: break;
  }
  return {{"profile", folded_stacks_of(world)}};
}

std::vector<const Event*> Scenario::samples() const {
  std::vector<const Event*> found;
  for (const Event& event : world.events) {
    if (event.kind == Kind::kSample) found.push_back(&event);
  }
  return found;
}

bool Scenario::is_clean() const {
  const Habits& habits = world.habits;
  const bool loses_files = symbol_kind != SymbolKind::kOneDumpForAll &&
                           (habits.reuses_ids || (habits.execs && !exec_appends));
  // Callgrind does not say who forked whom, so a child's file has to list what it inherited.
  const bool shows_inheritance =
      profile_kind == ProfileKind::kPerf || (profile_kind == ProfileKind::kCallgrind &&
                                             (!habits.forks || symbol_kind == SymbolKind::kRanges));
  return shows_inheritance && has_true_times(symbol_kind) && !loses_files && !habits.logs_late &&
         !habits.has_silent_children && !has_off_cpu_sample;
}

std::string Scenario::spelled() const {
  constexpr std::array kProfiles = {"perf", "plain-script", "callgrind", "folded"};
  constexpr std::array kSymbols = {"ranges", "dump", "one-dump", "map", "v8-log", "v8-log+dump"};
  return fmt::format("seed {}: {} {}{}{}", seed,
                     kProfiles.at(static_cast<std::size_t>(profile_kind)),
                     kSymbols.at(static_cast<std::size_t>(symbol_kind)), world.habits.spelled(),
                     has_off_cpu_sample ? " off-cpu" : "");
}

}  // namespace jitfix::simulation
