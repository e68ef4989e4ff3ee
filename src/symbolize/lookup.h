#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "symbolize/coverage.h"
#include "symbolize/resolver.h"

namespace jitfix {

/// What a format asks during one pass over a profile. It has all that changes as questions are
/// answered: the resolver's cache, the functions, and the coverage.
class Lookup {
 public:
  /// For a program that still runs: returns the resolver that knows most about a process now.
  using Refresh = std::function<std::shared_ptr<const Resolver>(std::optional<ProcessId>)>;

  Lookup(std::shared_ptr<const Resolver> resolver, const NameRules& rules, Refresh refresh = {},
         Originals* originals = nullptr);

  /// Has the coverage count own costs too, which takes a second answer for each query.
  void count_own_costs();

  /// Books no cost. The answer's frames last until the symbols are refreshed.
  Answer at(const Query& query);
  Extent steady_times(const Query& query) { return resolver_->steady_times(query, *cache_); }
  /// The verdict on cost of that process that stays without a name.
  Verdict unnamed_in(std::optional<ProcessId> process) const;
  /// Says that more input has arrived, so the program may have logged more code.
  void expect_new_symbols() { may_be_stale_ = true; }

  /// Begins a stack, whose frames follow innermost first. Its cost is booked once, to the innermost
  /// frame that is run-time code.
  void begin_stack(Cost cost);
  /// The same for a stack that counts towards the whole profile's cost.
  void begin_sample(Cost cost);
  /// Says that the frames that follow were not running, but waiting for a call.
  void pass_running_frame() { stack_.is_own = stack_.is_own && stack_.verdict.has_value(); }
  /// For formats that give the cost after the frames.
  void set_stack_cost(Cost cost) { stack_.cost = cost; }
  Answer name_frame(const Query& query);
  /// For a frame of run-time code whose verdict is known already.
  void add_frame(const Verdict& verdict, Address address);
  /// For a frame of run-time code that has no address, but at most an offset into `object`.
  void add_unplaced_frame(std::string_view object);
  bool has_anonymous_frame() const { return stack_.verdict.has_value(); }

  const Resolver& resolver() const { return *resolver_; }
  const SymbolMap& map() const { return resolver_->map(); }
  FunctionTable& functions() { return functions_; }
  Coverage& coverage() { return coverage_; }
  /// Ends the pass. With `--reuse error`, an Error if an answer was shared.
  Coverage finish();

 private:
  struct Stack {
    Cost cost = 1;
    std::optional<Verdict> verdict = std::nullopt;
    Address address = 0;
    std::string unplaced_in = {};
    bool is_sample = false;
    bool is_own = true;
  };

  /// Answers as they are with stable names, and without the user's other options.
  struct StableNames {
    explicit StableNames(Originals* originals) : functions(rules, originals, true) {}

    NameRules rules{NameRules::Level::kStable};
    FunctionTable functions;
    std::optional<ResolverCache> cache;
  };

  void refresh_for(std::optional<ProcessId> process);
  void add_source_function(const Query& query, Answer& answer);
  void refuse_conflict() const;

  std::shared_ptr<const Resolver> resolver_;
  Originals* originals_;
  FunctionTable functions_;
  std::optional<ResolverCache> cache_;
  std::unique_ptr<StableNames> stable_;
  Refresh refresh_;
  bool may_be_stale_ = true;
  std::optional<ProcessId> refreshed_for_;

  Coverage coverage_;
  Stack stack_;
  std::optional<std::pair<Address, const Function*>> conflict_;
};

}  // namespace jitfix
