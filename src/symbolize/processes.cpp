#include "symbolize/processes.h"

#include <algorithm>

#include "symbolize/clock.h"

namespace jitfix {
namespace {

using Start = Recording::Start;

/// Stands for each process that neither the profile's header nor a symbol file has named.
constexpr ProcessId kStranger = ~ProcessId{0};

/// Inheritance is followed no further. Forks that no event shows could also go round in a circle.
constexpr std::size_t kMostGenerations = 64;

bool is_seen(const Start& start) { return start.times.first != 0; }

bool is_seen_fork(const Life& life) {
  return life.start.kind == Start::Kind::kFork && is_seen(life.start);
}

}  // namespace

std::vector<const Life*> Life::lineage() const {
  std::vector<const Life*> lives = {this};
  while (lives.back()->parent != nullptr && lives.size() < kMostGenerations) {
    lives.push_back(lives.back()->parent);
  }
  return lives;
}

Processes::Processes(const Recording& recording, const SymbolMap& map)
    : map_(map), is_clock_verified_(is_verified(recording, map)) {
  if (recording.processes.size() == 1 && !recording.is_live) {
    only_process_ = *recording.processes.begin();
  }
  match_files(recording);
  for (const ProcessId process : {ProcessId{0}, kStranger}) add_lives(process, recording);
  for (const ProcessId process : recording.processes) add_lives(process, recording);
  for (const auto& [process, symbol] : first_symbols_) add_lives(process, recording);
  for (const auto& [id, starts] : recording.starts) {
    if (std::ranges::any_of(starts, is_seen)) add_lives(id, recording);
  }
  for (auto& [process, lives] : lives_) {
    for (Life& life : lives) {
      const auto& [kind, times, parent] = life.start;
      if (kind == Start::Kind::kFork && !has_same_first_symbol(process, parent)) {
        life.parent = &life_at(parent, times.last);
      }
    }
    if (has_symbols(process)) place_copied_symbols(lives);
  }
  for (auto& [process, lives] : lives_) {
    for (Life& life : lives) {
      if (life.lineage().size() == kMostGenerations) {
        life.parent = nullptr;
        life.unseen = Life::Unseen::kAnybodys;
      }
      life.unseen = std::max(life.unseen, life.lineage().back()->unseen);
      life.last_exec = last_exec_before(life);
      // A copy of the parent's file may have the code of the parent's earlier programs too.
      life.load_times.narrow_to({life.last_exec, kForever});
    }
  }
  note_symbols(recording);
}

Nanoseconds Processes::last_exec_before(const Life& life) const {
  const Life* first = &life;
  for (std::size_t count = 0; count < kMostGenerations && first->start.kind == Start::Kind::kFork;
       ++count) {
    first = &life_at(first->start.parent, first->start.times.last);
  }
  return first->last_exec;
}

void Processes::match_files(const Recording& recording) {
  const auto is_profiled = [&](ProcessId process) {
    return recording.processes.contains(process) || recording.starts.contains(process);
  };
  const std::vector<SymbolFile>& files = map_.symbols().files();
  for (const SymbolFile& file : files) {
    // Inside a container, a process has another id than the profiler sees.
    const bool name_counts = file.process_in_name != 0 && (is_profiled(file.process_in_name) ||
                                                           !is_profiled(file.stated_process));
    renumbered_.emplace_back(file.stated_process,
                             name_counts ? file.process_in_name : file.stated_process);
  }
  for (const auto& [key, first] : map_.owners()) {
    const ProcessId owner = owner_of(map_.symbols()[first]);
    first_symbols_.try_emplace(owner, &map_.symbols()[first]);
    if (owner != 0 && !recording.is_live && !is_profiled(owner)) unprofiled_.insert(owner);
    if (const auto cut = files[key.first].cut_off_at) {
      Nanoseconds& earliest = cut_off_at_.try_emplace(owner, *cut).first->second;
      earliest = std::min(earliest, *cut);
    }
  }
}

void Processes::add_lives(ProcessId process, const Recording& recording) {
  const auto [entry, is_new] = lives_.try_emplace(process);
  if (!is_new) return;
  Life first{process};
  const auto parent = recording.earlier_parents.find(process);
  const bool may_inherit = parent != recording.earlier_parents.end() && has_symbols(parent->second);
  first.unseen =
      recording.shows_forks && !may_inherit ? Life::Unseen::kUnprofiled : Life::Unseen::kAnybodys;
  if (recording.with_untimed_exec.contains(process)) first.doubt = Assumption::kOtherLife;
  for (const ProcessId owner : {process, ProcessId{0}}) {
    const auto cut = cut_off_at_.find(owner);
    if (cut != cut_off_at_.end()) first.whole_until = std::min(first.whole_until, cut->second);
  }
  if (process == 0) {
    for (const auto& cut : cut_off_at_) first.whole_until = std::min(first.whole_until, cut.second);
  }
  Lives& lives = entry->second = {first};
  const auto known = recording.starts.find(process);
  std::vector<Start> starts =
      known != recording.starts.end() ? known->second : std::vector<Start>();
  std::ranges::stable_sort(starts, {}, [](const Start& start) { return start.times.first; });
  for (const Start& start : starts) {
    if (!is_seen(start)) {
      lives.front().start = start;
      lives.front().unseen = Life::Unseen::kAnybodys;
      continue;
    }
    Life next{process, start};
    next.load_times.first = start.times.first;
    next.last_exec = start.kind == Start::Kind::kExec ? start.times.first : 0;
    next.whole_until = first.whole_until;
    // The command that was recorded may have written its symbols under a container's id.
    const bool is_command = starts.front().kind == Start::Kind::kExec && next.last_exec != 0;
    if (is_command && !has_symbols(process)) next.unseen = Life::Unseen::kUnprofiled;
    lives.back().load_times.last = start.times.first - 1;
    lives.push_back(next);
  }
}

/// Symbols from before a fork are either a copy of the parent's, or those of an earlier process
/// with the same id.
void Processes::place_copied_symbols(Lives& lives) const {
  const auto child = std::find_if(lives.rbegin(), lives.rend(), is_seen_fork);
  if (child == lives.rend()) return;
  const bool is_proven = child->parent == nullptr;
  const Symbol& first = *first_symbols_.at(child->process);
  const bool is_older =
      is_placed(first) && is_seen_fork(lives[1]) && first.loaded < lives[1].start.times.first;
  if (!is_proven && !is_older) return;
  for (auto earlier = child + 1; earlier != lives.rend(); ++earlier) earlier->load_times = {};
  child->load_times.first = 0;
  if (!is_proven) child->doubt = Assumption::kOtherLife;
}

void Processes::note_symbols(const Recording& recording) {
  std::set<ProcessId> with_unplaced;
  for (auto& [process, lives] : lives_) {
    if (lives.size() == 1) lives.front().has_symbols = has_symbols(process);
  }
  if (recording.starts.empty()) return;
  std::map<std::pair<std::uint32_t, ProcessId>, Extent> times_in_own_files;
  for (const Symbol& symbol : map_.symbols()) {
    const ProcessId owner = owner_of(symbol);
    Lives& lives = lives_.at(owner);
    if (owner == 0 && !is_placed(symbol)) with_unplaced.insert(0);
    if (lives.size() == 1) continue;
    for (Life& life : lives) life.has_symbols = life.has_symbols || owns(life, symbol);
    if (!is_placed(symbol)) {
      with_unplaced.insert(owner);
    } else if (!map_.is_of_several_processes(symbol.file)) {
      times_in_own_files[{symbol.file, owner}].include(symbol.loaded);
    }
  }
  // Of two processes with one id, the second may have replaced the file, or added to it, or
  // neither.
  for (const auto& [key, times] : times_in_own_files) {
    Lives& lives = lives_.at(key.second);
    const auto is_unclear = [&, &times = times](const Life& life) {
      const Nanoseconds fork = life.start.times.first;
      return is_seen_fork(life) && &life != &lives[1] && times.first < fork &&
             (life.load_times.first < fork || times.last >= fork);
    };
    if (std::ranges::none_of(lives, is_unclear)) continue;
    for (Life& life : lives) life.doubt = Assumption::kOtherLife;
  }
  if (with_unplaced.erase(0) > 0) {
    for (const auto& [process, lives] : lives_) {
      if (lives.size() > 1) with_unplaced.insert(process);
    }
  }
  doubt_mixed_lives(with_unplaced, recording);
}

/// Symbols without a usable time are taken to be of the one life that ran code at their addresses.
void Processes::doubt_mixed_lives(const std::set<ProcessId>& with_unplaced,
                                  const Recording& recording) {
  const auto had_several = [&](ProcessId process) {
    return recording.starts.at(process).size() > 1;
  };
  const auto was_running = [&](ProcessId process) {
    return lives_.at(process)[1].start.times.first > recording.sample_times.first;
  };
  if (std::ranges::none_of(with_unplaced, had_several) &&
      std::ranges::none_of(with_unplaced, was_running)) {
    return;
  }
  std::set<const Life*> active;
  recording.for_each_frame([&](const Query& frame) {
    if (!map_.covers(frame.instruction())) return;
    const Life* life = match(frame).life;
    if (!active.contains(life)) {
      std::ranges::copy(life->lineage(), std::inserter(active, active.end()));
    }
  });
  const auto is_active = [&](const Life& life) { return active.contains(&life); };
  for (const ProcessId process : with_unplaced) {
    Lives& lives = lives_.at(process);
    if (std::ranges::count_if(lives, is_active) < 2) continue;
    for (Life& life : lives) life.doubt = Assumption::kOtherLife;
  }
  // Where a parent's symbols may be lost, what its child has inherited may be unlisted.
  for (auto& [process, lives] : lives_) {
    for (Life& life : lives) {
      for (const Life* one : life.lineage()) life.doubt = std::max(life.doubt, one->doubt);
    }
  }
}

const Processes::Lives& Processes::lives_of(ProcessId process) const {
  const auto known = lives_.find(process);
  return known != lives_.end() ? known->second : lives_.at(kStranger);
}

Extent Processes::times_of_life_at(ProcessId process, Nanoseconds time) const {
  const Life* life = &life_at(process, time);
  const bool is_last = life == &lives_of(process).back();
  return {life->start.times.first, is_last ? kForever : life[1].start.times.first - 1};
}

const Life& Processes::life_at(ProcessId process, Nanoseconds time) const {
  const Lives& lives = lives_of(process);
  return *std::prev(std::ranges::partition_point(
      lives, [&](const Life& life) { return life.start.times.first <= time; }));
}

Processes::Match Processes::match(const Query& query) const {
  const Nanoseconds time = query.when.times.last;
  const bool knows_thread = query.thread && lives_.contains(*query.thread);
  ProcessId process = knows_thread ? *query.thread : query.process.value_or(only_process_);
  const Life* life = &life_at(process, time);
  if (life->start.kind == Start::Kind::kThread) life = &life_at(process = life->start.parent, time);

  Match match{life, has_symbols(process) || has_symbols(0) ? 0 : process, life->doubt,
              query.thread && !knows_thread};
  if (life->start.times.first <= query.when.times.first) return match;
  // A sample without a time may be of an earlier life, which matters if that had JIT code.
  for (const Life* earlier = lives_.at(process).data(); earlier != life; ++earlier) {
    // Without a time in its symbols, nothing shows that the process ran before its first event.
    const bool existed = is_seen(earlier->start) || is_clock_verified_;
    if (existed && std::ranges::any_of(earlier->lineage(), &Life::has_symbols)) {
      match.assumption = Assumption::kOtherLife;
    }
  }
  return match;
}

bool Processes::is_placed(const Symbol& symbol) const {
  return is_clock_verified_ && symbol.loaded != 0 && !map_.symbols().file_of(symbol).has_own_clock;
}

bool Processes::owns(const Life& life, const Symbol& symbol) const {
  const ProcessId owner = owner_of(symbol);
  if (life.process == 0) return true;
  if (owner == 0) return !is_placed(symbol) || symbol.loaded >= life.last_exec;
  return owner == life.process && (!is_placed(symbol) || life.load_times.contains(symbol.loaded));
}

bool Processes::owns_all(const Life& life) const {
  const bool is_whole = life.load_times == Extent::everything() && life.last_exec == 0;
  return life.process == 0 || (has_one_owner() && (has_symbols(life.process) || has_symbols(0)) &&
                               (is_whole || !is_clock_verified_));
}

bool Processes::may_inherit(const Life& life, ProcessId other) const {
  if (other == 0 || other == life.process || has_same_first_symbol(life.process, other)) {
    return false;
  }
  if (life.unseen == Life::Unseen::kUnprofiled) return unprofiled_.contains(other);
  return life.unseen == Life::Unseen::kAnybodys && other != life.start.parent;
}

bool Processes::has_same_first_symbol(ProcessId one, ProcessId other) const {
  if (!has_symbols(one) || !has_symbols(other)) return false;
  const Symbol& a = *first_symbols_.at(one);
  const Symbol& b = *first_symbols_.at(other);
  return a.extent == b.extent && a.name == b.name && a.loaded == b.loaded;
}

}  // namespace jitfix
