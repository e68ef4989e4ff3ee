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

  bool operator==(const When&) const = default;

  Extent times = Extent::everything();
};

/// A return address lies after its call, which may be the last instruction of its function.
constexpr Address call_before(Address return_address) { return return_address - 1; }

enum class Certainty : std::uint8_t {
  kUnnamed,
  kShared,    ///< Several functions may have run.
  kInferred,  ///< One name, which rests on an assumption.
  kCertain,
};

/// What a name can rest on that the inputs do not confirm. Where there are several, the last
/// counts.
enum class Assumption : std::uint8_t {
  kNone,
  kProportions,   ///< Another run spent its cost alike.
  kLoadAddress,   ///< An object lay where the symbols fit it best.
  kEntry,         ///< A call ran the function that starts where it began.
  kNoAddresses,   ///< A call never left the function that it began in.
  kLateLoad,      ///< Code ran shortly before its load was logged.
  kClock,         ///< Samples and symbols are on one clock.
  kLogClock,      ///< A log's clock began when the samples suggest.
  kOwnCodeFirst,  ///< A process ran its own code, and not what it had inherited there.
  kOtherLife,     ///< Of the programs that had this process id, the symbols are the right one's.
  kOtherProcess,  ///< A process ran the code of another one.
  kOrder,         ///< `--reuse last` or `first`.
  kCutOffFile,    ///< What a symbol file lacks did not replace what it has.
};

/// What a profile says of the memory that an address lies in.
enum class MemoryKind : std::uint8_t {
  kAnonymous,    ///< Cost there counts as unnamed if no symbol covers it.
  kMayBeNative,  ///< Cost there counts only if it gets a name.
  kInLibrary,    ///< Likewise, and a runtime's names for its own built-in code do not apply.
};

/// "What ran at this address?", with whatever else the profile knows.
struct Query {
  Address address = 0;
  std::optional<ProcessId> process = std::nullopt;
  When when = {};
  std::optional<Address> entry = std::nullopt;  ///< Where the enclosing call began.
  bool is_return_address = false;
  MemoryKind memory = MemoryKind::kAnonymous;
  Assumption assumption = Assumption::kNone;  ///< What the address itself rests on.
  /// Given only if the profile does not name the sample's process. `process` is then the one that
  /// mapped the memory, which may be an ancestor.
  std::optional<ProcessId> thread = std::nullopt;

  constexpr Address instruction() const {
    return is_return_address ? call_before(address) : address;
  }
};

/// The function that some cost belongs to, and how sure that is.
struct Verdict {
  explicit operator bool() const { return function != nullptr; }

  /// Makes a name an inferred one.
  void assume(Assumption another) {
    if (certainty < Certainty::kInferred || another == Assumption::kNone) return;
    certainty = Certainty::kInferred;
    assumption = std::max(assumption, another);
  }

  const Function* function = nullptr;  ///< The one that was compiled. Null if unnamed.
  Certainty certainty = Certainty::kUnnamed;
  Assumption assumption = Assumption::kNone;
  ProcessId process_without_symbols = 0;  ///< The one that was asked about, if it has none.
  const Function* inlined = nullptr;      ///< The innermost callee, if the code is one's.
  /// The innermost function under its stable name, if own costs are counted and it is not shared.
  const Function* source_function = nullptr;
};

/// It points into the symbols, and into the FunctionTable of the cache that was used.
struct Answer : Verdict {
  /// Innermost first; the last is that of `function`. Where several compilations may have run, they
  /// have only the callees and positions on which all of those agree.
  std::span<const Frame> frames = {};
  /// Nothing if several pieces of code may have run.
  std::optional<SymbolId> symbol = std::nullopt;
  /// The piece of code that was matched; for a shared function, the stretch that is shared.
  Extent code = {};
  /// The instructions for which the same query gets the same answer.
  Extent extent = {};
  /// The addresses that can be shown as one piece of code, with one table of lines.
  Extent piece = {};

  /// Where the instruction comes from, as exactly as that is known.
  SourceLine source() const { return frames.empty() ? SourceLine{} : frames.front().source; }
};

}  // namespace jitfix
