#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "symbolize/recording.h"

namespace jitfix {

/// How far the times of samples can be held against those of symbols.
class Clock {
 public:
  /// `advice` says how to record so that they can.
  Clock(const Recording& recording, const Extent& load_times, std::string_view advice);

  bool is_used() const { return state_ != State::kUnused; }
  bool is_verified() const { return state_ == State::kVerified; }
  /// Why it is not used, although both sides have times. Otherwise empty.
  const std::string& objection() const { return objection_; }

  /// Counts a sample, which may have fallen on code that cannot have run at its time.
  void observe(bool contradicts) {
    ++samples_;
    if (contradicts) ++contradictions_;
  }
  /// Gives up an unverified clock that too many samples have contradicted. Returns whether it did.
  bool refute();

 private:
  enum class State { kUnused, kUnverified, kVerified };

  void give_up(std::string_view reason);

  State state_ = State::kUnused;
  std::string_view advice_;
  std::string objection_;
  std::uint64_t samples_ = 0;
  std::uint64_t contradictions_ = 0;
};

}  // namespace jitfix
