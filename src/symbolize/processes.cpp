#include "symbolize/processes.h"

#include <algorithm>

namespace jitfix {

Processes::Processes(const SymbolMap& map, const Recording& recording, Diagnostics& diagnostics)
    : recording_(recording) {
  const std::vector<SymbolFile>& files = map.symbols().files();
  for (const SymbolFile& file : files) {
    // Inside a container, a process has another id than the profiler sees.
    const bool name_counts = file.process_in_name != 0 && (is_in_profile(file.process_in_name) ||
                                                           !is_in_profile(file.stated_process));
    files_.push_back(
        {file.stated_process, name_counts ? file.process_in_name : file.stated_process});
  }
  for (const auto& [key, first] : map.owners()) {
    const ProcessId owner = owner_of(map.symbols()[first]);
    owners_.try_emplace(owner, &map.symbols()[first]);
    if (owner != 0 && !recording.open_ended && !is_in_profile(owner)) outsiders_.insert(owner);
    if (const auto cut = files[key.first].cut_off_at) {
      Nanoseconds& earliest = cut_off_at_.try_emplace(owner, *cut).first->second;
      earliest = std::min(earliest, *cut);
      earliest_cut_ = std::min(earliest_cut_, *cut);
    }
  }
  if (recording.processes.size() == 1 && outsiders_.size() == 1 && owners_.size() == 1) {
    diagnostics.warn(
        "the symbols are those of process {0}, and the profile is of process {1}; the names are "
        "right only if that is the same run, as with a container or a fork. If it is, say so with "
        "--symbols {1}=PATH",
        *outsiders_.begin(), *recording.processes.begin());
  }
}

ProcessId Processes::of_sample(std::optional<ProcessId> id) const {
  if (owners_.empty() || owners_.rbegin()->first == 0) return 0;
  const bool has_only_one = recording_.processes.size() == 1 && !recording_.open_ended;
  const ProcessId process = id.value_or(has_only_one ? *recording_.processes.begin() : 0);
  const auto fork = recording_.forks.find(process);
  const bool is_thread = fork != recording_.forks.end() &&
                         !recording_.processes.contains(process) && !has_symbols(process);
  return is_thread ? fork->second.parent : process;
}

const Recording::Fork* Processes::fork_of(ProcessId process) const {
  const auto fork = recording_.forks.find(process);
  return fork == recording_.forks.end() || begins_alike(process, fork->second.parent)
             ? nullptr
             : &fork->second;
}

bool Processes::may_inherit(ProcessId process, ProcessId other) const {
  if (other == 0 || other == process || begins_alike(process, other)) return false;
  const auto fork = recording_.forks.find(process);
  if (fork == recording_.forks.end()) return !recording_.shows_forks || outsiders_.contains(other);
  // Without its time, a fork is known from the memory's first owner, and others may lie between.
  return fork->second.times.first == 0 && other != fork->second.parent;
}

bool Processes::may_inherit_within_profile(ProcessId process) const {
  const auto fork = recording_.forks.find(process);
  return fork == recording_.forks.end() ? !recording_.shows_forks : fork->second.times.first == 0;
}

/// The emitters begin a child's file with a copy of its parent's.
bool Processes::begins_alike(ProcessId a, ProcessId b) const {
  if (!has_symbols(a) || !has_symbols(b)) return false;
  const Symbol& one = *owners_.at(a);
  const Symbol& other = *owners_.at(b);
  return one.extent == other.extent && one.name == other.name && one.loaded == other.loaded;
}

Nanoseconds Processes::whole_until(ProcessId process) const {
  if (process == 0 || cut_off_at_.empty()) return earliest_cut_;
  Nanoseconds until = kForever;
  for (const ProcessId owner : {process, ProcessId{0}}) {
    if (const auto cut = cut_off_at_.find(owner); cut != cut_off_at_.end()) {
      until = std::min(until, cut->second);
    }
  }
  return until;
}

}  // namespace jitfix
