#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "support/address.h"
#include "support/diagnostics.h"
#include "symbolize/function.h"
#include "symbolize/name_rules.h"
#include "symbolize/symbol_map.h"

namespace jitfix {

/// What to do at an address that several names claim.
enum class Reuse { kAuto, kLast, kFirst, kError };

/// What a profile says about its run as a whole.
struct Recording {
  std::set<ProcessId> processes;
  Extent sample_times;  ///< Empty if samples have no time.
  /// The profile is still being written, so more processes may yet appear.
  bool open_ended = false;
};

/// "What ran at this address?", with whatever else the profile knows.
struct Query {
  Address address = 0;
  std::optional<ProcessId> process = std::nullopt;
  std::optional<Nanoseconds> time = std::nullopt;
  std::optional<Address> entry = std::nullopt;  ///< Where the enclosing call began.
};

struct Match {
  const Function* function = nullptr;  ///< Null when nothing is known to have run there.
  std::optional<SymbolId> symbol;      ///< Absent for a shared function.
  Extent extent;                       ///< The same query gets the same answer throughout.

  explicit operator bool() const { return function != nullptr; }
};

/// Answers one profile's queries. All choosing between names happens here.
class Resolver {
 public:
  Resolver(const SymbolMap& map, const NameRules& rules, Reuse reuse);

  /// Decides how far the recording's process ids and times can be held against the symbols'.
  void calibrate(const Recording& recording, Diagnostics& diagnostics);

  Match find(const Query& query);
  /// The source of the instruction at `address`, as exactly as it is known.
  SourceLine source_at(const Match& match, Address address);
  /// The addresses around `address` for which that is the same.
  Extent same_source_as(const Match& match, Address address) const;

  /// The piece of code that was matched; for a shared function, the stretch that is shared.
  const Extent& code_of(const Match& match) const {
    return match.symbol ? map_.symbols()[*match.symbol].extent : match.extent;
  }

  const SymbolMap& map() const { return map_; }
  const Function& function_of(SymbolId id) { return functions_.of(id); }
  /// Among the functions that have been an answer.
  const Function* function_named(std::string_view name) const { return functions_.named(name); }

 private:
  /// A stretch of addresses that several symbols claim.
  struct Contest {
    Claims claims;
    std::vector<SymbolId> latest_load_first;
    /// The answer to queries that bring neither a time nor a useful entry, by process.
    std::map<ProcessId, Match> verdicts;
  };

  void calibrate_processes(const Recording& recording, Diagnostics& diagnostics);
  void calibrate_clocks(const Recording& recording, Diagnostics& diagnostics);

  Contest* known_contest(Address address);
  Contest& add_contest(const Claims& claims);
  Match settle(Contest& contest, const Query& query);
  std::optional<SymbolId> loaded_at_time(Contest& contest, const Query& query);
  Match choose(const std::vector<SymbolId>& candidates, const Query& query, const Extent& extent);

  ProcessId process_of(const Query& query) const;
  bool goes_by_time(const Query& query) const { return use_time_ && query.time; }
  bool could_have_run(SymbolId id, const Query& query) const;
  template <typename Predicate>
  std::vector<SymbolId> candidates(const Contest& contest, const Query& query, Predicate keep);

  const SymbolMap& map_;
  Reuse reuse_;
  FunctionTable functions_;

  bool use_time_ = false;
  bool use_process_ = false;
  ProcessId only_process_ = 0;

  Claims claims_;                        ///< Of the latest query.
  std::map<Address, Contest> contests_;  ///< By last address.
  std::size_t remembered_claims_ = 0;
};

}  // namespace jitfix
