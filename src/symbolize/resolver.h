#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "symbolize/claimed_ranges.h"
#include "symbolize/clock.h"
#include "symbolize/deep_overlaps.h"

namespace jitfix {

/// What to do at an address that several names claim.
enum class Reuse { kAuto, kLast, kFirst, kError };

struct ResolverCache;

/// Answers one profile's queries. All choosing between names happens here. The processes and the
/// clock are settled when it is made, and nothing changes it afterwards.
class Resolver {
 public:
  Resolver(std::shared_ptr<const SymbolMap> map, const Recording& recording, Reuse reuse)
      : map_(std::move(map)),
        reuse_(reuse),
        processes_(recording, *map_),
        clock_(settle_clock(recording, *map_, processes_)) {}

  Answer resolve(const Query& query, ResolverCache& cache) const;
  /// For a query about an instant: the instants around it that get the same answer.
  Extent steady_times(const Query& query, ResolverCache& cache) const;

  const SymbolMap& map() const { return *map_; }
  Reuse reuse() const { return reuse_; }
  const Processes& processes() const { return processes_; }
  const Clock& clock() const { return clock_; }

 private:
  const std::shared_ptr<const SymbolMap> map_;
  const Reuse reuse_;
  const Processes processes_;
  const Clock clock_;
};

/// What one Resolver has worked out so far. It saves time, and never changes an answer.
struct ResolverCache {
  ResolverCache(const Resolver& resolver, FunctionTable& its_functions)
      : functions(its_functions), ranges(resolver.map(), resolver.processes()) {
    functions.use(resolver.map().symbols());
  }

  FunctionTable& functions;
  ClaimedRanges ranges;
  std::optional<DeepOverlapIndex> deep_overlaps;
  /// For each symbol without a name, the verdict on the code that it had inherited.
  std::unordered_map<SymbolId, Verdict> origins;
};

}  // namespace jitfix
