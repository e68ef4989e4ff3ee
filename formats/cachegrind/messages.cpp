#include "cachegrind/messages.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace jitfix::cachegrind {
namespace {

using callgrind::Header;

/// Runs that differ by more than this percentage are probably not of the same work.
constexpr double kUnrelated = 20;

std::string_view flag_for(std::string_view event) {
  return event.starts_with('B') ? "--branch-sim=yes" : "--cache-sim=yes";
}

std::string_view program_of(std::string_view command) { return base_name(take_word(command)); }

}  // namespace

std::string record_command(const Header& header) {
  std::string command = "valgrind --tool=callgrind --dump-instr=yes --skip-plt=no";
  for (const std::string& event : header.layout.events) {
    if (event != "Ir" && !contains(command, flag_for(event))) {
      command.append(" ").append(flag_for(event));
    }
  }
  return fmt::format("{} --callgrind-out-file=companion.out {}", command,
                     printable(header.command));
}

Error needs_companion(const Profile& profile, const Header& header) {
  return Error(
      "{0}: a Cachegrind file has no addresses, so symbols alone cannot split its ??? line. Record "
      "the program once under Callgrind, and keep that run's symbol file:\n"
      "  {1}\n"
      "Then either split this file in the proportions of that run:\n"
      "  jitfix {2} --companion companion.out --symbols SYMBOLS\n"
      "or, if the JIT's runs differ, make a Cachegrind file of that run:\n"
      "  jitfix companion.out --to cachegrind --symbols SYMBOLS",
      profile.name(), record_command(header), shell_word(profile.path.native()));
}

std::string describe(const Split& split) {
  const auto worst = std::ranges::max_element(split.comparisons, {}, &Comparison::difference);
  if (worst == split.comparisons.end()) return "not split: the runs have no event in common";
  if (worst->own == worst->companion) return "split by a Callgrind run whose totals agreed exactly";

  const auto spell = [](const Comparison& one) {
    return fmt::format("{:.2f}% in {} ({} here, {} there)", one.difference(), one.event,
                       with_commas(one.own), with_commas(one.companion));
  };
  std::string text = "the split is an estimate: the Callgrind run's unnamed cost differs by " +
                     spell(split.comparisons.front());
  return worst == split.comparisons.begin() ? text : text + ", and at most by " + spell(*worst);
}

void report(Diagnostics& diagnostics, const Split& split, const Header& own,
            const Header& companion) {
  diagnostics.note("{}", describe(split));
  const bool far_apart =
      !split.comparisons.empty() && split.comparisons.front().difference() > kUnrelated;
  if (far_apart || program_of(own.command) != program_of(companion.command)) {
    diagnostics.warn(
        "the two runs look unrelated ({} and {}), so the split may mislead; 'jitfix COMPANION --to "
        "cachegrind' needs only one run",
        excerpt(own.command), excerpt(companion.command));
  }
  for (const std::string_view flag : {"--cache-sim=yes", "--branch-sim=yes"}) {
    std::vector<std::string> events = split.missing_events;
    std::erase_if(events, [&](const std::string& event) { return flag_for(event) != flag; });
    if (events.empty()) continue;
    diagnostics.warn(
        "the Callgrind run of --companion lacks {}, whose cost stays unnamed; record it with {}",
        fmt::join(events, ", "), flag);
  }
}

}  // namespace jitfix::cachegrind
