#include "symbolize/resolver.h"

#include <algorithm>

namespace jitfix {
namespace {

using Range = ClaimedRanges::Range;

/// Finds the answer to one query.
class Chooser {
 public:
  Chooser(const Resolver& resolver, ResolverCache& cache, const Query& query)
      : resolver_(resolver),
        symbols_(resolver.map().symbols()),
        processes_(resolver.processes()),
        cache_(cache),
        functions_(cache.functions),
        ranges_(cache.ranges),
        query_(query),
        match_(processes_.match(query)),
        life_(*match_.life) {}

  Answer answer() {
    const Address address = query_.instruction();
    ranges_.forget_if_many();
    if (const DeepOverlapIndex::Overlap* overlap = deep_overlap()) {
      return answer_of(choose_in(*overlap), overlap->extent);
    }
    if (!ranges_.has(address)) {
      // Most addresses leave nothing to choose, and need not be remembered.
      const auto& [extent, claims] = ranges_.claims_at(address);
      if (claims.empty() || (claims.size() == 1 && leaves_no_doubt(symbols_[claims.front()]))) {
        return answer_of(choose_among(claims), extent);
      }
    }
    Range& range = ranges_.at(address);
    Choice choice = choose(range);
    if (match_.may_be_of_child && range.by_owner.size() > 1 && is_contested(range)) {
      choice.verdict.assume(Assumption::kOwnCodeFirst);
    }
    return answer_of(choice, range.extent);
  }

 private:
  Timing timing_of(const When& when, const Symbol* logged) const {
    return resolver_.reuse() == Reuse::kAuto ? resolver_.clock().timing_of(when, logged) : Timing{};
  }

  bool leaves_no_doubt(const Symbol& symbol) const {
    if (symbol.name.empty() || !processes_.owns(life_, symbol)) return false;
    const Timing timing =
        timing_of(query_.when, symbols_.file_of(symbol).has_own_clock ? &symbol : nullptr);
    const Extent& times = timing.when.times;
    return !timing.when.is_known() ||
           (symbol.loaded <= times.last && times.first < symbol.unloaded);
  }

  /// Null unless symbols nest deeply, and nothing but their order can choose.
  const DeepOverlapIndex::Overlap* deep_overlap() {
    if (!ranges_.overlap_deeply()) return nullptr;
    const bool has_evidence = resolver_.reuse() == Reuse::kAuto &&
                              (query_.entry || timing_of(query_.when, nullptr).when.is_known() ||
                               !resolver_.clock().log_offsets.empty());
    if (has_evidence || !processes_.owns_all(life_) || resolver_.map().has_nameless_symbols()) {
      return nullptr;
    }
    if (!cache_.deep_overlaps) cache_.deep_overlaps.emplace(symbols_, functions_);
    return cache_.deep_overlaps->at(query_.instruction());
  }

  Choice choose_in(const DeepOverlapIndex::Overlap& overlap) {
    if (goes_by_order()) return choose_by_order(overlap.newest.front(), overlap.oldest);
    return {{&functions_.listing_of(overlap.newest, overlap.functions), Certainty::kShared}};
  }

  /// A process's own code comes first, then what it has inherited, then that of a stranger.
  Choice choose(Range& range) {
    // Without a process, times cannot order the code of several.
    const bool can_use_time = life_.process != 0 || range.by_owner.size() == 1;
    const Timing timing = can_use_time ? timing_of(query_.when, range.first_logged) : Timing{};
    ProcessClaims& claims = ranges_.claims_of(range, life_);
    auto [choice, is_decided] = choose_own(claims, timing);
    if (is_decided && (timing.is_verified() || !choice.verdict)) {
      return choice.verdict ? choice : choose_logged_late(claims, timing, true);
    }
    if (choice.verdict) {
      if (differs(choice, choose_inherited(range, life_)) || has_rival(range, claims)) {
        choice.verdict.assume(is_decided ? timing.assumption : Assumption::kOwnCodeFirst);
      }
      return choice;
    }
    choice = choose_inherited(range, life_);
    if (!choice.verdict) choice = choose_unprofiled(range, claims, timing);
    if (!choice.verdict) return choose_logged_late(claims, timing, false);
    if (!claims.occupants.all().empty()) choice.verdict.assume(timing.assumption);
    if (has_rival(range, claims)) choice.verdict.assume(Assumption::kOwnCodeFirst);
    return choice;
  }

  struct OwnChoice {
    Choice choice;
    bool is_decided = false;  ///< By the time, so that inherited code cannot have been there.
  };

  OwnChoice choose_own(ProcessClaims& claims, const Timing& timing) {
    if (timing.when.is_known()) return choose_by_time(claims, timing);
    const Choice& among_all = choose_among_all(claims);
    if (among_all.symbol || !among_all.verdict || !query_.entry ||
        resolver_.reuse() != Reuse::kAuto) {
      return {among_all};
    }
    const auto [known, is_new] = claims.by_entry.try_emplace(*query_.entry);
    if (is_new) known->second = choose_by_entry(claims, *query_.entry);
    return {known->second};
  }

  OwnChoice choose_by_time(ProcessClaims& claims, const Timing& timing) {
    const Occupants& occupants = claims.occupants;
    const auto [candidates, is_decided] = occupants.during(timing.when.times);
    Choice choice = candidates.size() == occupants.all().size() && !occupants.has_times()
                        ? choose_among_all(claims)
                        : choose_among(candidates);
    const auto next = occupants.about_to_be_logged(timing.when.times.last);
    const bool may_be_replaced = next && is_logged_late(*next);
    if ((!timing.is_verified() || may_be_replaced) && !choose_among_all(claims).is_unique()) {
      if (occupants.has_times()) choice.verdict.assume(timing.assumption);
      if (may_be_replaced) choice.verdict.assume(Assumption::kLateLoad);
    }
    return {choice, is_decided};
  }

  bool is_logged_late(SymbolId id) const {
    return symbols_.file_of(symbols_[id]).log_delay > SymbolFile::kUsualLogDelay;
  }

  /// The one function that starts at `entry`, if it is among the occupants.
  Choice choose_by_entry(ProcessClaims& claims, Address entry) {
    const auto starting_there = [&](const ProcessClaims& where) {
      std::vector<SymbolId> ids;
      std::ranges::copy_if(where.occupants.all(), std::back_inserter(ids),
                           [&](SymbolId id) { return symbols_[id].extent.first == entry; });
      return ids;
    };
    Choice choice = choose_among(starting_there(claims));
    const Choice at_entry =
        choose_among(starting_there(ranges_.claims_of(ranges_.at(entry), life_)));
    if (!choice.symbol || (at_entry.verdict && !at_entry.symbol)) return choose_among_all(claims);
    choice.verdict.assume(Assumption::kEntry);
    return choice;
  }

  /// For a time at which no listed code was there. `was_used` says that some had been before.
  Choice choose_logged_late(ProcessClaims& claims, const Timing& timing, bool was_used) {
    const Extent& times = timing.when.times;
    const auto next = claims.occupants.about_to_be_logged(times.last);
    if (!timing.when.is_known() || !next) return {};
    // A part that ends just before a load began long before it, unless the writer logs late.
    const bool ends_in_mark = timing.is_verified() && times.first != times.last;
    if (ends_in_mark && !is_logged_late(*next)) return {};
    Choice choice = choose_among({*next});
    if (was_used || ends_in_mark || claims.occupants.about_to_be_logged(symbols_[*next].loaded)) {
      choice.verdict.assume(Assumption::kLateLoad);
    }
    if (!choose_among_all(claims).is_unique()) choice.verdict.assume(timing.assumption);
    return choice;
  }

  /// What the nearest ancestor had there when it forked.
  const Choice& choose_inherited(Range& range, const Life& life) {
    std::optional<Choice>& known = ranges_.claims_of(range, life).inherited;
    if (known) return *known;
    if (life.parent == nullptr) return known.emplace();
    const Life& parent = *life.parent;
    const Timing timing = timing_of({life.start.times}, range.first_logged);
    ProcessClaims& claims = ranges_.claims_of(range, parent);
    auto [choice, is_decided] = timing.when.is_known() ? choose_by_time(claims, timing)
                                                       : OwnChoice{choose_among_all(claims)};
    if (!is_decided || !timing.is_verified()) {
      const Choice& older = choose_inherited(range, parent);
      // The parent may have replaced what it had itself inherited only after the fork.
      if (differs(choice, older)) choice.verdict.assume(Assumption::kOwnCodeFirst);
      if (!choice.verdict && !is_decided) choice = older;
      if (!is_decided && claims.occupants.has_times()) choice.verdict.assume(timing.assumption);
    }
    if (!life.has_symbols) choice.verdict.assume(Assumption::kOtherProcess);
    choice.verdict.assume(parent.doubt);
    if (may_be_cut_off(parent, {life.start.times})) choice.verdict.assume(Assumption::kCutOffFile);
    return *(known = choice);
  }

  Choice choose_unprofiled(Range& range, ProcessClaims& own, const Timing& timing) {
    if (range.unprofiled_owners.empty() || life_.unseen == Life::Unseen::kNobodys) return {};
    if (!own.may_borrow) {
      own.may_borrow =
          !life_.has_symbols || std::ranges::all_of(range.unprofiled_owners, [&](ProcessId owner) {
            return processes_.may_inherit(life_, owner);
          });
    }
    if (!*own.may_borrow) return {};
    ProcessClaims& claims = ranges_.claims_of_unprofiled(range);
    const Timing usable = range.unprofiled_owners.size() == 1 ? timing : Timing{};
    Choice choice = choose_own(claims, usable).choice;
    if (!choice.verdict) choice = choose_logged_late(claims, usable, true);
    choice.verdict.assume(Assumption::kOtherProcess);
    return choice;
  }

  /// Whether the sample's process may have inherited other code there, by an unrecorded fork.
  bool has_rival(Range& range, ProcessClaims& claims) {
    if (life_.process == 0 || range.by_owner.size() == 1) return false;
    if (claims.has_rival) return *claims.has_rival;
    const auto may_inherit = [&](ProcessId owner) { return processes_.may_inherit(life_, owner); };
    const bool has_other = life_.unseen == Life::Unseen::kAnybodys
                               ? std::ranges::any_of(range.by_owner, may_inherit,
                                                     [](const auto& one) { return one.first; })
                               : std::ranges::any_of(range.unprofiled_owners, may_inherit);
    return *(claims.has_rival = has_other && is_contested(range));
  }

  bool is_contested(Range& range) {
    return !choose_among_all(ranges_.claims_of(range, processes_.life_at(0, 0))).is_unique();
  }

  bool differs(const Choice& own, const Choice& other) {
    if (!other.verdict || !own.symbol) return false;
    return !own.is_unique() || !other.is_unique() ||
           !choose_among({*own.symbol, *other.symbol}).is_unique();
  }

  const Choice& choose_among_all(ProcessClaims& claims) {
    if (!claims.among_all) claims.among_all = choose_among(claims.occupants.all());
    return *claims.among_all;
  }

  /// Leaves out moved code whose origin is unknown, and is less sure of the rest for it.
  Choice choose_among(const std::vector<SymbolId>& candidates) {
    if (!resolver_.map().has_nameless_symbols()) return choose_among_named(candidates);
    std::vector<SymbolId> named;
    Assumption assumption = Assumption::kNone;
    for (const SymbolId id : candidates) {
      const Verdict origin = symbols_[id].name.empty() ? origin_of(id) : Verdict{};
      if (origin || !symbols_[id].name.empty()) {
        named.push_back(id);
        assumption = std::max(assumption, origin.assumption);
      } else {
        assumption = std::max(assumption, Assumption::kOtherProcess);
      }
    }
    Choice choice = choose_among_named(named);
    choice.verdict.assume(assumption);
    return choice;
  }

  Choice choose_among_named(const std::vector<SymbolId>& candidates) {
    if (candidates.empty()) return {};
    Choice choice{{&functions_.of(candidates.front()), Certainty::kCertain}, candidates.front()};
    if (candidates.size() == 1) return choice;
    const auto is_same = [&](SymbolId id) { return &functions_.of(id) == choice.verdict.function; };
    const bool has_one_name = std::ranges::all_of(candidates, is_same);
    if (has_one_name) choice.versions = std::make_shared<Versions>(candidates, functions_);
    if (goes_by_order() && (!has_one_name || !choice.is_unique())) {
      return choose_by_order(candidates.front(), candidates.back());
    }
    if (!has_one_name) return {{&functions_.listing_of(candidates), Certainty::kShared}};
    if (const auto sole = choice.versions->sole()) return {choice.verdict, sole};
    return choice;
  }

  bool goes_by_order() const {
    return resolver_.reuse() == Reuse::kLast || resolver_.reuse() == Reuse::kFirst;
  }

  Choice choose_by_order(SymbolId newest, SymbolId oldest) {
    const SymbolId id = resolver_.reuse() == Reuse::kFirst ? oldest : newest;
    return {{&functions_.of(id), Certainty::kInferred, Assumption::kOrder}, id};
  }

  /// What the process of a symbol without a name had inherited at the symbol's first address.
  Verdict origin_of(SymbolId id) {
    if (const auto [known, is_new] = cache_.origins.try_emplace(id); !is_new) return known->second;
    const Symbol& moved = symbols_[id];
    const Extent& from = moved.details->inherited_from;
    const Life& life = processes_.life_at(processes_.owner_of(moved), moved.loaded);
    Range& range = ranges_.at(from.first);
    Choice choice = choose_inherited(range, life);
    if (!choice.is_unique() || symbols_[*choice.symbol].extent != from) {
      choice = choose_among_named(possible_origins(range, life, moved));
      choice.verdict.assume(Assumption::kOtherProcess);
    }
    if (!choice.is_unique()) return {};
    functions_.adopt(id, functions_.symbol(*choice.symbol));
    return cache_.origins[id] = choice.verdict;
  }

  /// For when the forks are not known well enough: all code that a move fits.
  std::vector<SymbolId> possible_origins(const Range& range, const Life& life,
                                         const Symbol& moved) {
    const bool knows_fork = resolver_.clock().timing_of({life.start.times}).is_verified() &&
                            life.start.times.first == life.start.times.last;
    std::vector<SymbolId> found;
    for (const auto& [owner, ids] : range.by_owner) {
      if (!processes_.may_inherit(life, owner) && (knows_fork || owner != life.start.parent)) {
        continue;
      }
      std::ranges::copy_if(ids, std::back_inserter(found), [&](SymbolId id) {
        const Symbol& symbol = symbols_[id];
        return !symbol.name.empty() && symbol.extent == moved.details->inherited_from &&
               symbol.loaded <= moved.loaded;
      });
    }
    return found;
  }

  bool may_be_cut_off(const Life& life, const When& when) const {
    const Timing timing = resolver_.clock().timing_of(when);
    return (timing.is_verified() ? timing.when.times.last : kForever) > life.whole_until;
  }

  Answer answer_of(const Choice& choice, const Extent& extent) {
    Answer answer{choice.verdict, {}, std::nullopt, extent, extent};
    const Symbol* symbol = choice.symbol ? &functions_.symbol(*choice.symbol) : nullptr;
    if (answer && query_.memory == MemoryKind::kInLibrary &&
        describes_native_code(symbol != nullptr ? symbol->name : answer.function->name)) {
      answer = {{}, {}, std::nullopt, extent, extent};
    }
    answer.process_without_symbols = match_.without_symbols;
    if (!answer) return answer;
    answer.assume(query_.assumption);
    answer.assume(match_.assumption);
    if (may_be_cut_off(life_, query_.when)) answer.assume(Assumption::kCutOffFile);
    answer.frames = {&answer.function->as_frame, 1};
    if (symbol != nullptr) add_frames(choice, *symbol, answer);
    answer.piece = answer.symbol ? answer.code : answer.extent;
    return answer;
  }

  void add_frames(const Choice& choice, const Symbol& newest, Answer& answer) {
    answer.code = newest.extent;
    if (choice.versions) {
      const Versions::Agreement& agreed = choice.versions->at(query_.instruction());
      answer.frames = agreed.frames;
      answer.extent.narrow_to(agreed.extent);
    } else {
      const auto [row, extent] = newest.row_at(query_.instruction());
      answer.symbol = choice.symbol;
      answer.frames = functions_.frames_of(*choice.symbol, row);
      answer.extent.narrow_to(extent);
    }
    if (answer.frames.size() > 1) answer.inlined = answer.frames.front().function;
  }

  const Resolver& resolver_;
  const SymbolTable& symbols_;
  const Processes& processes_;
  ResolverCache& cache_;
  FunctionTable& functions_;
  ClaimedRanges& ranges_;
  const Query& query_;
  const Processes::Match match_;
  const Life& life_;
};

}  // namespace

Answer Resolver::resolve(const Query& query, ResolverCache& cache) const {
  return Chooser(*this, cache, query).answer();
}

}  // namespace jitfix
