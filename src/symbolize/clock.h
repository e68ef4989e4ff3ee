#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "symbolize/recording.h"
#include "symbolize/symbol_map.h"

namespace jitfix {

class Processes;

/// When a sample was taken, on the clock of some symbols, and what that rests on.
struct Timing {
  bool is_verified() const { return when.is_known() && assumption == Assumption::kNone; }

  When when = {};
  Assumption assumption = Assumption::kNone;
};

/// How far the times of samples can be held against those of symbols.
struct Clock {
  enum class State { kUnused, kUnverified, kVerified };
  /// What to add to a sample's time, at least and at most.
  using Offset = std::pair<std::int64_t, std::int64_t>;

  /// `logged` is a symbol of a file with a clock of its own, if the address has one.
  Timing timing_of(const When& when, const Symbol* logged = nullptr) const;

  State state = State::kUnused;
  Offset offset = {};
  std::map<std::uint32_t, Offset> log_offsets = {};  ///< By file, where a start was estimated.
  /// Why the clock is not used, although samples and symbols have times. Otherwise empty.
  std::string objection = {};
};

/// Whether the profile says that it has the clock of the symbols, and their times can be on it.
bool is_verified(const Recording& recording, const SymbolMap& map);

/// Tests an unverified clock against the frames, and estimates when the clocks of logs began.
Clock settle_clock(const Recording& recording, const SymbolMap& map, const Processes& processes);

}  // namespace jitfix
