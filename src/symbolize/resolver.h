#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "support/address.h"
#include "support/diagnostics.h"
#include "symbolize/function.h"
#include "symbolize/name_rules.h"
#include "symbolize/query.h"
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

/// Answers one profile's queries. All choosing between names happens here.
class Resolver {
 public:
  Resolver(const SymbolMap& map, const NameRules& rules, Reuse reuse);

  /// Decides how far the recording's process ids and times can be held against the symbols'.
  /// `clock_advice` says how to record so that they can.
  void calibrate(const Recording& recording, std::string_view clock_advice,
                 Diagnostics& diagnostics);

  Answer symbolize(const Query& query);

  const SymbolMap& map() const { return map_; }
  /// Among the functions that have been an answer.
  const Function* function_named(std::string_view name) const { return functions_.named(name); }

 private:
  struct Choice {
    Verdict verdict;
    std::optional<SymbolId> symbol = std::nullopt;
  };

  /// A stretch of addresses that several symbols claim.
  struct Contest {
    Claims claims;
    std::vector<SymbolId> latest_load_first;
    /// For queries without a time, by process and entry.
    std::map<std::pair<ProcessId, std::optional<Address>>, Choice> choices;
  };

  void calibrate_processes(const Recording& recording, Diagnostics& diagnostics);
  void calibrate_clocks(const Recording& recording, std::string_view advice,
                        Diagnostics& diagnostics);
  Contest* known_contest(Address address);
  Contest& add_contest(const Claims& claims);
  Answer answer_of(const Choice& choice, Address address, const Extent& extent);
  Choice settle(Contest& contest, const Query& query);
  Choice settle_by_entry(Contest& contest, const Query& query);
  std::vector<SymbolId> alive_in(Contest& contest, const Query& query);
  Choice choose(const std::vector<SymbolId>& candidates, const Query& query);
  ProcessId process_of(const Query& query) const;
  bool goes_by_time(const Query& query) const { return use_time_ && query.when.is_known(); }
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
