#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "symbolize/query.h"
#include "symbolize/recording.h"
#include "symbolize/symbol_map.h"

namespace jitfix {

/// How far the times of samples can be held against those of symbols.
class Clock {
 public:
  /// `advice` says how to record so that they can.
  Clock(const Recording& recording, const SymbolMap& map, std::string_view advice);

  /// When, on the symbols' clock, a sample of that time may have been taken.
  When translate(const When& when) const;

  bool is_used() const { return state_ != State::kUnused; }
  bool is_verified() const { return state_ == State::kVerified; }
  /// Why it is not used, although both sides have times. Otherwise empty.
  const std::string& objection() const { return objection_; }

  /// Counts a sample, which may have fallen on code that cannot have run at its time.
  void observe(bool contradicts) {
    ++samples_;
    if (contradicts) ++contradictions_;
  }
  /// Whether a symbol file has a clock of its own, and the samples have times.
  bool has_logs() const { return !logs_.empty(); }
  /// A sample's time on such a file's clock; unknown until `revise` has tied the two together.
  /// `first_load` is the earliest at the sample's address, which bounds when the clock began.
  When on_log_clock(const When& when, std::uint32_t file, Nanoseconds first_load);

  /// Gives up an unverified clock that too many samples have contradicted, and estimates when the
  /// logs' clocks began. Returns whether that has changed anything.
  bool revise();

 private:
  enum class State { kUnused, kUnverified, kVerified };

  struct Log {
    Nanoseconds latest_start = kForever;
    bool is_tied = false;
  };

  void estimate_offset(const Recording& recording, const SymbolMap& map);
  void give_up(std::string_view reason);

  State state_ = State::kUnused;
  /// What to add to a sample's time, at least and at most.
  std::optional<std::pair<std::int64_t, std::int64_t>> offset_;
  std::map<std::uint32_t, Log> logs_;  ///< By file.
  Nanoseconds first_sample_ = 0;
  std::string_view advice_;
  std::string objection_;
  std::uint64_t samples_ = 0;
  std::uint64_t contradictions_ = 0;
};

}  // namespace jitfix
