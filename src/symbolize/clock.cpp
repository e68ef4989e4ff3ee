#include "symbolize/clock.h"

#include <fmt/core.h>

namespace jitfix {
namespace {

/// A service may compile nothing for months. Only the wall clock is further from the time of boot.
constexpr Nanoseconds kLongestUptime = Nanoseconds{20} * 365 * 24 * 3600 * kSecond;
/// On the right clock too, up to 0.3 % of the samples come before their load is logged.
constexpr std::uint64_t kSamplesPerContradiction = 100;

double in_seconds(Nanoseconds time) { return static_cast<double>(time) / kSecond; }

}  // namespace

Clock::Clock(const Recording& recording, const Extent& load_times, std::string_view advice)
    : advice_(advice) {
  const Extent& samples = recording.sample_times;
  if (samples.empty() || load_times.empty()) return;
  state_ = recording.clock == Recording::Clock::kMonotonic ? State::kVerified : State::kUnverified;
  const bool too_early = samples.last < load_times.first;
  const bool too_late =
      samples.first > load_times.last && samples.first - load_times.last > kLongestUptime;
  if (recording.clock == Recording::Clock::kOther) {
    give_up("the samples were not timed by CLOCK_MONOTONIC, as symbols are");
  } else if (too_early || too_late) {
    give_up(
        fmt::format("samples ({:.3f} to {:.3f} s) and symbols ({:.3f} to {:.3f} s) seem to be on "
                    "different clocks",
                    in_seconds(samples.first), in_seconds(samples.last),
                    in_seconds(load_times.first), in_seconds(load_times.last)));
  }
}

bool Clock::refute() {
  if (state_ != State::kUnverified || contradictions_ * kSamplesPerContradiction <= samples_)
    return false;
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
