#include "run/diagnosis.h"

#include <algorithm>
#include <optional>
#include <string>

#include "support/text.h"
#include "symbolize/memory_map.h"

namespace jitfix {
namespace {

constexpr double kPoorCoverage = 75;
constexpr double kMoreThanChance = 25;
constexpr double kMuchShared = 10;
/// JITs do not place code this low; offsets and sizes are this small.
constexpr Address kLowMemory = 16 << 20;
/// About the size of a code cache.
constexpr Address kNearby = 128 << 20;

struct Evidence {
  const Coverage& coverage;
  const symbols::LoadedSymbols& symbols;
  const Recording& recording;
  const Advice& advice;

  const SymbolMap& map() const { return *symbols.map; }
  Cost missing() const { return coverage.anonymous() - coverage.named(); }

  /// Whether most of the cost without a name is at addresses for which `test` holds.
  template <typename Test>
  bool mostly(Test test) const {
    Cost cost = 0;
    for (const auto& [address, share] : coverage.unnamed()) cost += test(address) ? share : 0;
    return cost > missing() / 2;
  }

  /// Where the bulk of the unnamed cost lies; a few PLT stubs would stretch it over everything.
  Extent unnamed_span() const {
    Cost hottest = 0;
    for (const auto& [address, cost] : coverage.unnamed()) hottest = std::max(hottest, cost);
    Extent span;
    for (const auto& [address, cost] : coverage.unnamed()) {
      if (cost >= hottest / 20) span.include(address);
    }
    return span;
  }
};

using Cause = std::optional<std::string>;

Cause lacks_addresses(const Evidence& evidence) {
  for (const auto& [object, cost] : evidence.coverage.unplaced()) {
    if (cost <= evidence.missing() / 2 || is_anonymous_memory(object)) continue;
    if (object == kUnknownFrame) return std::string(evidence.advice.lost_addresses);
    return fmt::format(
        "the profile holds offsets into {}, not addresses; say where it was loaded with --base "
        "{}=ADDRESS or --maps FILE",
        object, shell_word(base_name(object)));
  }
  return std::nullopt;
}

Cause other_processes(const Evidence& evidence) {
  const std::set<ProcessId>& tied = evidence.map().processes();
  const std::set<ProcessId>& profiled = evidence.recording.processes;
  const auto has_symbols = [&](ProcessId process) { return tied.contains(process); };
  const auto is_covered = [&](Address address) { return evidence.map().covers(address); };
  if (!evidence.mostly(is_covered)) return std::nullopt;
  const bool has_times =
      !evidence.map().load_times().empty() && !evidence.recording.sample_times.empty();
  if (!has_times && tied.empty()) return std::nullopt;
  if (!has_times ||
      (!tied.empty() && std::none_of(profiled.begin(), profiled.end(), has_symbols))) {
    return fmt::format(
        "symbols cover the addresses, but they belong to process {} and the cost to another; pass "
        "that process's symbol file too",
        *tied.begin());
  }
  return fmt::format(
      "symbols cover the addresses, but not at the time of the samples; {}, or ignore time with "
      "--reuse last",
      evidence.advice.one_clock);
}

Cause sizes_read_as_ends(const Evidence& evidence) {
  const Extent& span = evidence.map().span();
  const auto& files = evidence.symbols.files;
  const auto fits_as_size = [&](Address address) {
    return address > span.last && address / 2 <= span.last;
  };
  if (span.last >= kLowMemory || std::ranges::none_of(files, &symbols::LoadedFile::has_ends) ||
      !evidence.mostly(fits_as_size)) {
    return std::nullopt;
  }
  return "sizes may have been read as ends; if the lines are 'START SIZE name', pass "
         "--symbols-format perf-map";
}

Cause taken_too_early(const Evidence& evidence) {
  const auto is_nearby = [&](Address address) {
    return evidence.map().covers_any({address - std::min(address, kNearby),
                                      address + std::min(kLastAddress - address, kNearby)});
  };
  if (evidence.coverage.named() == 0 || !evidence.mostly(is_nearby)) return std::nullopt;
  return "the unnamed code lies next to named code, so the symbol file was probably taken too "
         "early, or leaves out a tier; use the one that the process leaves when it exits";
}

std::string another_run(const Evidence& evidence) {
  const Extent& symbols = evidence.map().span();
  const Extent unnamed = evidence.unnamed_span();
  if (unnamed.empty() && evidence.missing() > 0) {
    return "the symbols are probably from another run than the one that has the addresses";
  }
  if (unnamed.empty()) {
    return "the profile shows no cost in anonymous code. Unless it has been rewritten before, the "
           "code may lie in a file, such as a memfd or a stripped library; say where that was "
           "loaded with --base or --maps";
  }
  if (evidence.coverage.percent() >= kMoreThanChance) {
    return fmt::format(
        "no symbol is near the code at {:#x}-{:#x}; if another JIT or process made it, pass that "
        "one's symbol file too",
        unnamed.first, unnamed.last);
  }
  const bool looks_like_offsets = (unnamed.last < kLowMemory) != (symbols.last < kLowMemory);
  return fmt::format(
      "unless the profile has been rewritten before, the symbols are probably from another run: "
      "they span {:#x}-{:#x}, and the unnamed code {:#x}-{:#x}. Addresses change from run to run, "
      "so use the symbol file of the process that was profiled{}",
      symbols.first, symbols.last, unnamed.first, unnamed.last,
      looks_like_offsets ? ". If one side holds offsets and not addresses, see --base" : "");
}

std::string likely_cause(const Evidence& evidence) {
  for (const auto test : {lacks_addresses, other_processes, sizes_read_as_ends, taken_too_early}) {
    if (Cause cause = test(evidence)) return *cause;
  }
  return another_run(evidence);
}

}  // namespace

void diagnose(const Coverage& coverage, const symbols::LoadedSymbols& symbols,
              const Recording& recording, const Advice& advice, Diagnostics& diagnostics) {
  const Evidence evidence{coverage, symbols, recording, advice};
  if (!coverage.named_anything()) {
    diagnostics.warn("no symbol matched, so nothing has changed: {}", likely_cause(evidence));
  } else if (coverage.percent() < kPoorCoverage) {
    diagnostics.warn("only {:.1f}% of the anonymous cost got a name: {}",
                     shown_percent(coverage.percent()), likely_cause(evidence));
  }
  const double shared = percent_of(coverage.shared(), coverage.anonymous());
  if (shared >= kMuchShared) {
    diagnostics.warn(
        "{:.1f}% of the anonymous cost is shared: the JIT reused addresses, and the profile cannot "
        "tell which function ran. To avoid that, keep the JIT from freeing code (a larger code "
        "cache, no forced collections or flushes), or {}",
        shown_percent(shared), advice.reuse);
  }
}

}  // namespace jitfix
