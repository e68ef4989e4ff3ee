#pragma once

#include <map>
#include <set>
#include <vector>

#include "support/diagnostics.h"
#include "symbolize/recording.h"
#include "symbolize/symbol_map.h"

namespace jitfix {

/// Matches the processes of a recording with those of the symbol files.
class Processes {
 public:
  Processes(const SymbolMap& map, const Recording& recording, Diagnostics& diagnostics);

  /// 0 for a symbol that serves every process.
  ProcessId owner_of(const Symbol& symbol) const {
    const Renumbering& file = files_[symbol.file];
    return symbol.process == file.stated ? file.actual : symbol.process;
  }
  /// The process that a sample with this id is of; 0 if that is not known, or makes no difference.
  ProcessId of_sample(std::optional<ProcessId> id) const;
  bool has_symbols(ProcessId process) const { return owners_.contains(process); }
  /// Whether every symbol is one that a sample of `process` would take for its own.
  bool owns_all(ProcessId process) const {
    return process == 0 || (owners_.size() == 1 && has_symbols(process));
  }
  bool is_forked(ProcessId id) const {
    return recording_.forks.contains(id) && recording_.processes.contains(id);
  }
  /// Null if no parent is known, or if the process's own file lists what it has inherited.
  const Recording::Fork* fork_of(ProcessId process) const;
  /// Those that have symbols and are not in the profile. One may be a parent, or the same process
  /// as its container sees it.
  const std::set<ProcessId>& outsiders() const { return outsiders_; }
  /// Whether `process` may have code from `other`, although no fork says so.
  bool may_inherit(ProcessId process, ProcessId other) const;
  /// If not, that holds at most for the outsiders.
  bool may_inherit_within_profile(ProcessId process) const;
  /// The time after which the symbols of `process` may be incomplete.
  Nanoseconds whole_until(ProcessId process) const;

 private:
  struct Renumbering {
    ProcessId stated = 0;
    ProcessId actual = 0;
  };

  bool is_in_profile(ProcessId process) const {
    return recording_.processes.contains(process) || recording_.forks.contains(process);
  }
  bool begins_alike(ProcessId a, ProcessId b) const;

  Recording recording_;
  std::vector<Renumbering> files_;
  std::map<ProcessId, const Symbol*> owners_;  ///< With their first symbols.
  std::set<ProcessId> outsiders_;
  std::map<ProcessId, Nanoseconds> cut_off_at_;
  Nanoseconds earliest_cut_ = kForever;
};

}  // namespace jitfix
