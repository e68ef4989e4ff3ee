#pragma once

#include <map>
#include <set>
#include <vector>

#include "symbolize/recording.h"
#include "symbolize/symbol_map.h"

namespace jitfix {

/// The memory that a process id stands for, from a fork or an exec to the next.
struct Life {
  /// Whose code the process may have inherited although no fork event says so.
  enum class Unseen : std::uint8_t { kNobodys, kUnprofiled, kAnybodys };

  /// The life itself, and then the ones that it has inherited code from.
  std::vector<const Life*> lineage() const;

  ProcessId process = 0;  ///< 0 stands for any process.
  Recording::Start start = {Recording::Start::Kind::kExec, {0, 0}};
  /// Null after an exec, and if the process's own file lists what it has inherited.
  const Life* parent = nullptr;
  Unseen unseen = Unseen::kNobodys;
  Extent load_times = Extent::everything();  ///< Of the process's symbols that are this life's.
  Nanoseconds last_exec = 0;                 ///< In this process or an ancestor.
  bool has_symbols = false;
  Assumption doubt = Assumption::kNone;  ///< Needed to take the process's symbols for this life's.
  Nanoseconds whole_until = kForever;    ///< Its symbols may be incomplete after that time.
};

/// Matches the processes of a recording with those of the symbol files. Never changes once built.
class Processes {
 public:
  /// The life that a sample belongs to.
  struct Match {
    const Life* life = nullptr;
    ProcessId without_symbols = 0;  ///< The process, if no symbol serves it.
    Assumption assumption = Assumption::kNone;
    /// The sample is of an unknown thread, which may belong to a child of that process.
    bool may_be_of_child = false;
  };

  Processes(const Recording& recording, const SymbolMap& map);
  Processes(Processes&&) = default;

  Match match(const Query& query) const;
  const Life& life_at(ProcessId process, Nanoseconds time) const;
  /// From the start of that life to the start of the next.
  Extent times_of_life_at(ProcessId process, Nanoseconds time) const;
  /// 0 for a symbol that serves every process.
  ProcessId owner_of(const Symbol& symbol) const {
    const auto& [stated, actual] = renumbered_[symbol.file];
    return symbol.process == stated ? actual : symbol.process;
  }
  bool owns(const Life& life, const Symbol& symbol) const;
  bool owns_all(const Life& life) const;
  bool has_one_owner() const { return first_symbols_.size() == 1; }

  /// The processes that have symbols and are not in the profile. One may be a parent, or a process
  /// of the profile as its container sees it.
  const std::set<ProcessId>& unprofiled_processes() const { return unprofiled_; }
  /// Whether `life` may have code from `other` that no fork event accounts for.
  bool may_inherit(const Life& life, ProcessId other) const;
  /// A sign of a fork: jitfix's emitters begin a child's symbol file with a copy of its parent's.
  bool has_same_first_symbol(ProcessId one, ProcessId other) const;

 private:
  using Lives = std::vector<Life>;

  const Lives& lives_of(ProcessId process) const;
  bool has_symbols(ProcessId process) const { return first_symbols_.contains(process); }
  /// Whether the symbol's time shows which life it belongs to.
  bool is_placed(const Symbol& symbol) const;

  Nanoseconds last_exec_before(const Life& life) const;

  void match_files(const Recording& recording);
  void add_lives(ProcessId process, const Recording& recording);
  void place_copied_symbols(Lives& lives) const;
  void note_symbols(const Recording& recording);
  void doubt_mixed_lives(const std::set<ProcessId>& with_unplaced, const Recording& recording);

  const SymbolMap& map_;
  bool is_clock_verified_;
  ProcessId only_process_ = 0;
  /// By file: the process id that it states, and the id of that process in the profile.
  std::vector<std::pair<ProcessId, ProcessId>> renumbered_;
  std::map<ProcessId, const Symbol*> first_symbols_;
  std::map<ProcessId, Nanoseconds> cut_off_at_;
  std::set<ProcessId> unprofiled_;
  std::map<ProcessId, Lives> lives_;  ///< Each in the order of time.
};

}  // namespace jitfix
