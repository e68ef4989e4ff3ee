#pragma once

#include <optional>
#include <span>

#include "symbolize/function.h"

namespace jitfix {

/// When some code ran: at an instant, at some time in an interval, or who knows when.
struct When {
  static constexpr When at(std::optional<Nanoseconds> time) {
    return time ? When{{*time, *time}} : When{};
  }
  static constexpr When between(Nanoseconds first, Nanoseconds last) { return {{first, last}}; }
  constexpr bool is_known() const { return times != Extent::everything(); }

  Extent times = Extent::everything();
};

/// A return address lies after its call, which may be the last instruction of its function.
constexpr Address call_before(Address return_address) { return return_address - 1; }

/// "What ran at this address?", with whatever else the profile knows.
struct Query {
  Address address = 0;
  std::optional<ProcessId> process = std::nullopt;
  When when = {};
  std::optional<Address> entry = std::nullopt;  ///< Where the enclosing call began.
  bool is_return_address = false;

  constexpr Address instruction() const {
    return is_return_address ? call_before(address) : address;
  }
};

enum class Certainty : std::uint8_t {
  kUnnamed,
  kShared,    ///< Several functions may have run.
  kInferred,  ///< One name, which rests on an assumption.
  kCertain,
};

/// Whose some cost is, and how sure that is.
struct Verdict {
  const Function* function = nullptr;  ///< The one that was compiled. Null if unnamed.
  Certainty certainty = Certainty::kUnnamed;

  explicit operator bool() const { return function != nullptr; }
};

/// It points into the Resolver that gave it.
struct Answer : Verdict {
  /// Innermost first; the last is that of `function`.
  std::span<const Frame> frames = {};
  const Symbol* symbol = nullptr;  ///< Null for a shared function.
  /// The piece of code that was matched; for a shared function, the stretch that is shared.
  Extent code = {};
  /// The instructions for which the same query gets the same answer.
  Extent extent = {};

  /// Where the instruction comes from, as exactly as that is known.
  SourceLine source() const { return frames.empty() ? SourceLine{} : frames.front().source; }
};

}  // namespace jitfix
