#include "symbolize/clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace jitfix {
namespace {

/// A service may compile nothing for months. Only the wall clock is further from the time of boot.
constexpr Nanoseconds kLongestUptime = Nanoseconds{20} * 365 * 24 * 3600 * kSecond;
/// On the right clock too, up to 0.3 % of the samples come before their load is logged.
constexpr std::uint64_t kSamplesPerContradiction = 100;

constexpr std::int64_t kLargestOffset = std::int64_t{1} << 62;

double in_seconds(Nanoseconds time) { return static_cast<double>(time) / kSecond; }

}  // namespace

Clock::Clock(const Recording& recording, const SymbolMap& map, std::string_view advice)
    : advice_(advice) {
  const Extent& load_times = map.load_times();
  if (recording.sample_times.empty()) return;
  first_sample_ = recording.sample_times.first;
  for (std::uint32_t file = 0; file < map.symbols().files().size(); ++file) {
    if (map.symbols().files()[file].has_own_clock) logs_[file];
  }
  if (load_times.empty()) return;
  if (recording.clock != Recording::Clock::kMonotonic) estimate_offset(recording, map);
  const Extent samples = translate({recording.sample_times}).times;
  state_ = recording.clock == Recording::Clock::kMonotonic ? State::kVerified : State::kUnverified;
  const bool too_early = samples.last < load_times.first;
  const bool too_late =
      samples.first > load_times.last && samples.first - load_times.last > kLongestUptime;
  if (recording.clock == Recording::Clock::kOther && !offset_) {
    give_up("the samples were not timed by CLOCK_MONOTONIC, as symbols are");
  } else if (too_early || too_late) {
    give_up(
        fmt::format("samples ({:.3f} to {:.3f} s) and symbols ({:.3f} to {:.3f} s) seem to be on "
                    "different clocks",
                    in_seconds(samples.first), in_seconds(samples.last),
                    in_seconds(load_times.first), in_seconds(load_times.last)));
  }
}

/// The moment at which a dump was opened is known on both clocks.
void Clock::estimate_offset(const Recording& recording, const SymbolMap& map) {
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
    offset_ =
        is_near ? std::pair(-kUsualDrift, kUsualDrift) : std::pair(least - kError, most + kError);
    return;
  }
}

When Clock::translate(const When& when) const {
  if (!offset_ || !when.is_known()) return when;
  const auto shifted = [](Nanoseconds time, std::int64_t by) {
    const auto amount = static_cast<Nanoseconds>(std::abs(by));
    return by < 0 ? time - std::min(time, amount) : time + std::min(kForever - time, amount);
  };
  return When::between(shifted(when.times.first, offset_->first),
                       shifted(when.times.last, offset_->second));
}

When Clock::on_log_clock(const When& when, std::uint32_t file, Nanoseconds first_load) {
  Log& log = logs_[file];
  const Nanoseconds time = when.times.last;
  if (log.is_tied) {
    // The clock began a little before its bound: by 0.3 to 0.5 ms where that was measured.
    constexpr Nanoseconds kLargestLag = 1'000'000;
    const Nanoseconds earliest = time - std::min(time, log.latest_start);
    return When::between(earliest, earliest + std::min(kForever - earliest, kLargestLag));
  }
  if (time >= first_load) log.latest_start = std::min(log.latest_start, time - first_load);
  return {};
}

bool Clock::revise() {
  // The bound is close only if some code was sampled when it was new, as in a whole run.
  constexpr Nanoseconds kLongestStart = 3 * kSecond;
  bool has_changed = false;
  for (auto& [file, log] : logs_) {
    log.is_tied = log.latest_start != kForever && first_sample_ <= log.latest_start + kLongestStart;
    has_changed = has_changed || log.is_tied;
  }
  if (state_ != State::kUnverified || contradictions_ * kSamplesPerContradiction <= samples_) {
    return has_changed;
  }
  give_up(
      fmt::format("{} of {} frames fall on code that was not yet loaded or already overwritten: "
                  "samples and symbols seem to be on different clocks",
                  contradictions_, samples_));
  return true;
}

void Clock::give_up(std::string_view reason) {
  state_ = State::kUnused;
  objection_ = fmt::format("{}, so time is not used; {}", reason, advice_);
}

}  // namespace jitfix
