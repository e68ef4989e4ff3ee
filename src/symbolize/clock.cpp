#include "symbolize/clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "symbolize/claimed_ranges.h"

namespace jitfix {
namespace {

constexpr std::int64_t kLargestOffset = std::int64_t{1} << 62;

When shifted(const When& when, const Clock::Offset& offset) {
  const auto shift = [](Nanoseconds time, std::int64_t by) {
    const auto amount = static_cast<Nanoseconds>(std::abs(by));
    return by < 0 ? time - std::min(time, amount) : time + std::min(kForever - time, amount);
  };
  return When::between(shift(when.times.first, offset.first),
                       shift(when.times.last, offset.second));
}

bool are_far_apart(const Extent& samples, const Extent& loads) {
  // A service may compile nothing for months. Only the wall clock is further from the time of boot.
  constexpr Nanoseconds kLongestUptime = Nanoseconds{20} * 365 * 24 * 3600 * kSecond;
  return samples.last < loads.first ||
         (samples.first > loads.last && samples.first - loads.last > kLongestUptime);
}

/// The moment at which a dump was opened is known on both clocks.
std::optional<Clock::Offset> estimate_offset(const Recording& recording, const SymbolMap& map) {
  constexpr std::int64_t kError = 200'000;
  constexpr std::int64_t kUsualDrift = 2'000'000;
  for (const SymbolFile& file : map.symbols().files()) {
    const auto dump = recording.dumps.find(file.process_in_name != 0 ? file.process_in_name
                                                                     : file.stated_process);
    if (dump == recording.dumps.end() || dump->second.mapped_at == 0 || file.opened_at.empty()) {
      continue;
    }
    const auto least = static_cast<std::int64_t>(file.opened_at.first - dump->second.mapped_at);
    const auto most = static_cast<std::int64_t>(file.opened_at.last - dump->second.mapped_at);
    if (std::max(least, most) > kLargestOffset || std::min(least, most) < -kLargestOffset) continue;
    // perf's own clock is mostly close to CLOCK_MONOTONIC, which says more than a wide interval.
    const bool is_near = least != most && recording.clock == Recording::Clock::kUnknown &&
                         least <= kUsualDrift && most >= -kUsualDrift;
    return is_near ? std::pair(-kUsualDrift, kUsualDrift)
                   : std::pair(least - kError, most + kError);
  }
  return std::nullopt;
}

Clock clock_from_headers(const Recording& recording, const SymbolMap& map) {
  const Extent& loads = map.load_times();
  if (recording.sample_times.empty() || loads.empty()) return {};
  if (is_verified(recording, map)) return {Clock::State::kVerified};
  std::optional<Clock::Offset> offset;
  if (recording.clock != Recording::Clock::kMonotonic) offset = estimate_offset(recording, map);
  if (recording.clock == Recording::Clock::kOther && !offset) {
    return {.objection = "the samples were not timed by CLOCK_MONOTONIC, as symbols are"};
  }
  Clock clock{Clock::State::kUnverified, offset.value_or(Clock::Offset{})};
  const Extent samples = shifted({recording.sample_times}, clock.offset).times;
  if (!are_far_apart(samples, loads)) return clock;
  const auto seconds = [](Nanoseconds time) { return static_cast<double>(time) / kSecond; };
  return {.objection = fmt::format("samples ({:.3f} to {:.3f} s) and symbols ({:.3f} to {:.3f} s) "
                                   "seem to be on different clocks",
                                   seconds(samples.first), seconds(samples.last),
                                   seconds(loads.first), seconds(loads.last))};
}

/// Holds the times of frames against the lifetimes of the code at their addresses.
class FrameEvidence {
 public:
  FrameEvidence(const Clock& clock, const SymbolMap& map, const Processes& processes)
      : clock_(clock), symbols_(map.symbols()), processes_(processes), ranges_(map, processes) {}

  void add(const Query& frame) {
    if (!frame.when.is_known()) return;
    ranges_.forget_if_many();
    ClaimedRanges::Range& range = ranges_.at(frame.instruction());
    const Life& life = *processes_.match(frame).life;
    // A runtime's built-in code may run before it is logged.
    if (range.is_built_in) return;
    if (const Symbol* first = range.first_logged) return bound_log(*first, frame.when.times.last);
    const Occupants& occupants = ranges_.claims_of(range, life).occupants;
    if (range.by_owner.size() > 1 || !occupants.has_times() || occupants.has_timeless()) return;
    ++frames;
    if (cannot_have_run(occupants, life, shifted(frame.when, clock_.offset).times.last)) {
      ++contradictions;
    }
  }

  std::uint64_t frames = 0;
  std::uint64_t contradictions = 0;
  std::map<std::uint32_t, Nanoseconds> latest_log_starts;  ///< By file.

 private:
  /// Logging a load takes a moment, so a frame this close to one says nothing about the clock.
  static constexpr Nanoseconds kTolerance = kSecond / 1000;

  /// No code runs before its first load, which bounds when the log's clock began.
  void bound_log(const Symbol& first, Nanoseconds time) {
    if (time < first.loaded) return;
    Nanoseconds& latest = latest_log_starts.try_emplace(first.file, kForever).first->second;
    latest = std::min(latest, time - first.loaded);
  }

  bool cannot_have_run(const Occupants& occupants, const Life& life, Nanoseconds time) {
    const std::optional<SymbolId> next = occupants.next_after(time);
    if (next && symbols_[*next].loaded - time <= kTolerance) return false;
    const auto [there, is_decided] = occupants.during({time, time});
    if (there.empty()) return !is_decided;
    return overwritten_at(symbols_[there.front()], life) < time - std::min(time, kTolerance);
  }

  /// Only a load over the symbol's start counts, and not a much smaller one: a runtime may log a
  /// block of stubs and then each stub, and all of them stay alive.
  Nanoseconds overwritten_at(const Symbol& old, const Life& life) {
    const auto size_of = [](const Symbol& symbol) {
      return symbol.extent.last - symbol.extent.first;
    };
    const std::optional<SymbolId> next =
        ranges_.claims_of(ranges_.at(old.extent.first), life).occupants.next_after(old.loaded);
    return next && size_of(symbols_[*next]) >= size_of(old) / 4 ? symbols_[*next].loaded : kForever;
  }

  const Clock& clock_;
  const SymbolTable& symbols_;
  const Processes& processes_;
  ClaimedRanges ranges_;
};

}  // namespace

Timing Clock::timing_of(const When& when, const Symbol* logged) const {
  if (!when.is_known()) return {};
  if (logged != nullptr) {
    const auto tied = log_offsets.find(logged->file);
    if (tied == log_offsets.end()) return {};
    return {shifted(when, tied->second), Assumption::kLogClock};
  }
  if (state == State::kUnused) return {};
  return {shifted(when, offset),
          state == State::kVerified ? Assumption::kNone : Assumption::kClock};
}

bool is_verified(const Recording& recording, const SymbolMap& map) {
  return recording.clock == Recording::Clock::kMonotonic && !recording.sample_times.empty() &&
         !map.load_times().empty() && !are_far_apart(recording.sample_times, map.load_times());
}

Clock settle_clock(const Recording& recording, const SymbolMap& map, const Processes& processes) {
  // On the right clock too, up to 0.3 % of the frames come before their load is logged.
  constexpr std::uint64_t kFramesPerContradiction = 100;
  // A log's bound is close only if some code was sampled when it was new, as in a whole run.
  constexpr Nanoseconds kLongestStart = 3 * kSecond;
  // A log's clock began a little before its bound: by 0.3 to 0.5 ms where that was measured.
  constexpr std::int64_t kLargestLag = 1'000'000;

  Clock clock = clock_from_headers(recording, map);
  const bool is_unverified = clock.state == Clock::State::kUnverified;
  const bool has_logs = std::ranges::any_of(map.symbols().files(), &SymbolFile::has_own_clock);
  if (recording.sample_times.empty() || (!is_unverified && !has_logs)) return clock;
  FrameEvidence evidence(clock, map, processes);
  recording.for_each_frame([&](const Query& frame) {
    if (map.covers(frame.instruction())) evidence.add(frame);
  });
  for (const auto& [file, latest] : evidence.latest_log_starts) {
    const auto start = static_cast<std::int64_t>(std::min<Nanoseconds>(latest, kLargestOffset));
    if (recording.sample_times.first <= latest + kLongestStart) {
      clock.log_offsets[file] = {-start, kLargestLag - start};
    }
  }
  if (is_unverified && evidence.contradictions * kFramesPerContradiction > evidence.frames) {
    clock.state = Clock::State::kUnused;
    clock.objection = fmt::format(
        "{} of {} frames fall on code that was not yet loaded or already overwritten: samples and "
        "symbols seem to be on different clocks",
        evidence.contradictions, evidence.frames);
  }
  return clock;
}

}  // namespace jitfix
