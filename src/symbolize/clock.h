#pragma once

#include <cstdint>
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
  /// Gives up an unverified clock that too many samples have contradicted. Returns whether it did.
  bool refute();

 private:
  enum class State { kUnused, kUnverified, kVerified };

  void estimate_offset(const Recording& recording, const SymbolMap& map);
  void give_up(std::string_view reason);

  State state_ = State::kUnused;
  /// What to add to a sample's time, at least and at most.
  std::optional<std::pair<std::int64_t, std::int64_t>> offset_;
  std::string_view advice_;
  std::string objection_;
  std::uint64_t samples_ = 0;
  std::uint64_t contradictions_ = 0;
};

}  // namespace jitfix
