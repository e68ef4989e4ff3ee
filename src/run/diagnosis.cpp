#include "run/diagnosis.h"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/ranges.h>

#include "support/text.h"
#include "symbolize/memory_map.h"

namespace jitfix {
namespace {

/// In percent. Coverage this low can be normal even with the right symbols: no symbol file lists
/// the copy that V8 makes of its builtins.
constexpr double kMoreThanChance = 25;
constexpr double kMuchShared = 10;
/// JITs do not place code this low; offsets and sizes are this small.
constexpr Address kLowMemory = 16 << 20;
/// About the size of a code cache.
constexpr Address kNearby = 128 << 20;

struct Evidence : Findings {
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

Cause lacks_symbol_file(const Evidence& evidence) {
  std::vector<ProcessId> processes;
  Cost cost = 0;
  for (const auto& [process, share] : evidence.coverage.processes_without_symbols()) {
    processes.push_back(process);
    cost += share;
  }
  if (processes.empty()) return std::nullopt;
  constexpr std::size_t kMostListed = 5;
  const std::size_t count = processes.size();
  processes.resize(std::min(count, kMostListed));
  return fmt::format(
      "no symbol file was found for process {}{}, which has {:.1f}% of the anonymous cost; if the "
      "process wrote one, pass it with --symbols {}=PATH",
      fmt::join(processes, ", "),
      count > kMostListed ? fmt::format(" or {} more", count - kMostListed) : "",
      percent_of(cost, evidence.coverage.anonymous()), processes.front());
}

Cause covered_otherwise(const Evidence& evidence) {
  const auto is_covered = [&](Address address) { return evidence.map().covers(address); };
  if (!evidence.mostly(is_covered)) return std::nullopt;
  if (!evidence.coverage.processes_without_symbols().empty()) return lacks_symbol_file(evidence);
  if (evidence.resolver.clock().state == Clock::State::kUnused) return std::nullopt;
  return fmt::format(
      "symbols cover the addresses, but not at the time of the samples; {}, or ignore time with "
      "--reuse last",
      evidence.advice.one_clock);
}

Cause sizes_read_as_ends(const Evidence& evidence) {
  const Extent& span = evidence.map().span();
  const auto& files = evidence.symbols.files->list;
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
  return fmt::format(
      "the unnamed code lies next to named code, so {}",
      evidence.is_whole_run
          ? "the JIT probably lists only some of its code. If the JIT is yours, check the sizes "
            "that it logs"
          : "the symbol file was probably taken too early, or leaves out the code of one of the "
            "JIT's compilers; use the file that the process leaves when it exits");
}

std::string another_run(const Evidence& evidence) {
  const Extent& symbols = evidence.map().span();
  const Extent unnamed = evidence.unnamed_span();
  if (unnamed.empty() && evidence.missing() > 0) {
    return "the symbols are probably from another run than the one that has the addresses";
  }
  if (unnamed.empty()) {
    const auto is_file = [](const std::string& object) { return !is_anonymous_memory(object); };
    return fmt::format("the profile shows no cost in anonymous code. Perhaps no JIT code ran{}{}",
                       evidence.is_whole_run ? ""
                                             : ", or jitfix has rewritten this profile already; "
                                               "options about names need the original",
                       std::ranges::none_of(evidence.coverage.objects(), is_file)
                           ? ""
                           : ". If the JIT's code lies in a file, such as a memfd or a stripped "
                             "library, say where that was loaded with --base or --maps");
  }
  if (evidence.coverage.percent() >= kMoreThanChance) {
    return fmt::format(
        "no symbol is near the code at {:#x}-{:#x}; if another JIT or process made it, pass that "
        "one's symbol file too",
        unnamed.first, unnamed.last);
  }
  if (evidence.is_whole_run) {
    return fmt::format(
        "the JIT has listed code at {:#x}-{:#x}, but the hottest code that ran lies at "
        "{:#x}-{:#x}. If the JIT is yours, check the addresses that it logs",
        symbols.first, symbols.last, unnamed.first, unnamed.last);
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
  for (const auto test :
       {lacks_addresses, covered_otherwise, sizes_read_as_ends, taken_too_early}) {
    if (Cause cause = test(evidence)) return *cause;
  }
  return another_run(evidence);
}

void warn_of_missing_names(const Evidence& evidence, Diagnostics& diagnostics) {
  const std::string& obstacle = evidence.obstacle;
  const Coverage& coverage = evidence.coverage;
  const auto cause = [&] { return obstacle.empty() ? likely_cause(evidence) : obstacle; };
  const bool has_nothing_to_name = coverage.anonymous() == 0 && obstacle.empty();
  if (!coverage.named_anything() && has_nothing_to_name) {
    diagnostics.note("no symbol matched, so nothing has changed: {}", cause());
  } else if (!coverage.named_anything()) {
    diagnostics.warn("no symbol matched, so nothing has changed: {}", cause());
  } else if (coverage.percent() < kPoorCoverage) {
    diagnostics.warn("only {:.1f}% of the anonymous cost got a name: {}",
                     shown_percent(coverage.percent()), cause());
  }
  const std::size_t unprofiled = evidence.resolver.processes().unprofiled_processes().size();
  if (unprofiled == evidence.symbols.files->list.size()) return;
  const Cause lacking = lacks_symbol_file(evidence);
  const auto has_said_it = [&](const std::string& warning) { return warning.ends_with(*lacking); };
  if (lacking && std::ranges::none_of(diagnostics.warnings(), has_said_it)) {
    diagnostics.note("{}", *lacking);
  }
}

void warn_of_other_process(const Findings& findings, Diagnostics& diagnostics) {
  const Processes& matched = findings.resolver.processes();
  const std::set<ProcessId>& profiled = findings.recording.processes;
  const std::set<ProcessId>& others = matched.unprofiled_processes();
  if (profiled.size() != 1 || others.size() != 1 || !matched.has_one_owner()) return;
  diagnostics.warn(
      "the symbols are those of process {0}, and the profile is of process {1}; the names are "
      "right only if that is the same run, as with a container or a fork. If it is, say so with "
      "--symbols {1}=PATH",
      *others.begin(), *profiled.begin());
}

std::string explain(Assumption assumption, const Advice& advice) {
  switch (assumption) {
    case Assumption::kNone: break;
    case Assumption::kProportions:
      return "the Callgrind run of --companion had the same proportions; for exact costs, convert "
             "that run with --to cachegrind";
    case Assumption::kLoadAddress:
      return "a file was loaded at the address that fits the symbols best; to be sure, pass --base "
             "or --maps";
    case Assumption::kEntry:
      return fmt::format("each call ran the function that starts at the called address; {}",
                         advice.reuse);
    case Assumption::kNoAddresses:
      return fmt::format("no function jumped into another; {}", advice.exact_addresses);
    case Assumption::kLateLoad:
      return "code ran just before its load was logged, as a JVM's does; a JIT of your own can log "
             "code before it runs";
    case Assumption::kClock:
      return fmt::format("samples and symbols are on one clock; {}", advice.one_clock);
    case Assumption::kLogClock:
      return "V8's log began at the time that fits the samples best; add --perf-prof to the run, "
             "whose jitdump has the true times";
    case Assumption::kOwnCodeFirst:
      return fmt::format(
          "a process ran its own code where it may have inherited other code; unless it is a fork, "
          "pass only its own symbols, or else {}",
          advice.reuse);
    case Assumption::kOtherLife:
      return "the symbols are those of the program that ran, although several programs had this "
             "process id; to tell them apart, use 'perf record -k mono', and a symbol file with "
             "times to which each program adds";
    case Assumption::kOtherProcess:
      return "a process that has no symbol file had the same code as one that has; if it wrote a "
             "file of its own, pass that with --symbols PID=PATH";
    case Assumption::kOrder:
      return "only the code that --reuse picks ever ran; leave that option out";
    case Assumption::kCutOffFile:
      return "nothing was compiled after a symbol file was cut off; use the file that the process "
             "leaves when it exits";
  }
  return {};
}

}  // namespace

void diagnose(const Findings& findings, Diagnostics& diagnostics) {
  const Coverage& coverage = findings.coverage;
  warn_of_other_process(findings, diagnostics);
  warn_of_missing_names({findings}, diagnostics);
  const std::string& objection = findings.resolver.clock().objection;
  if (!objection.empty() && coverage.shared() > 0) {
    return diagnostics.warn("{}, so time is not used; {}", objection, findings.advice.one_clock);
  }
  if (const auto cut = coverage.assumptions().find(Assumption::kCutOffFile);
      cut != coverage.assumptions().end()) {
    diagnostics.warn(
        "a symbol file is cut off, so for {:.1f}% of the anonymous cost it may lack the code that "
        "ran, and name dead code instead. A running VM buffers its file; use the one that it "
        "leaves when it exits",
        percent_of(cut->second, coverage.anonymous()));
  }
  const double shared = percent_of(coverage.shared(), coverage.anonymous());
  if (shared >= kMuchShared) {
    diagnostics.warn(
        "{:.1f}% of the anonymous cost is shared: the JIT reused addresses, and the profile cannot "
        "tell which function ran. To avoid that, keep the JIT from freeing code (a larger code "
        "cache, no forced collections or flushes), or {}",
        shown_percent(shared), findings.advice.reuse);
  }
}

std::string main_assumption(const Findings& findings) {
  const std::map<Assumption, Cost>& assumptions = findings.coverage.assumptions();
  const auto main =
      std::ranges::max_element(assumptions, {}, [](const auto& one) { return one.second; });
  return main == assumptions.end() ? "" : explain(main->first, findings.advice);
}

}  // namespace jitfix
