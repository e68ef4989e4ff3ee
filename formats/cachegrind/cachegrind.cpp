#include "cachegrind/cachegrind.h"

#include <fmt/format.h>

#include <algorithm>

#include "cachegrind/split.h"
#include "callgrind/callgrind.h"
#include "callgrind/reader.h"
#include "io/line_reader.h"

namespace jitfix::cachegrind {
namespace {

using callgrind::Block;
using callgrind::Header;
using callgrind::Record;

constexpr std::string_view kMark = "jitfix: ";
/// Runs that differ by more than this percentage are probably not of the same work.
constexpr double kUnrelated = 20;

/// Xdebug calls its Callgrind files `cachegrind.out`, so only the content tells.
bool recognises(std::string_view head) {
  bool has_command = false;
  while (!head.empty()) {
    const std::string_view line = take_line(head);
    if (line.starts_with("events:")) {
      return has_command && !contains(head, "\ncalls=") && !contains(head, "\nfn=0x") &&
             !contains(head, "\nob=") && !contains(head, "\nfl=(1)");
    }
    has_command = has_command || line.starts_with("cmd:");
    for (const char* key : {"# callgrind", "version:", "creator:", "positions:", "pid:", "part:"}) {
      if (line.starts_with(key)) return false;
    }
  }
  return false;
}

struct Contents {
  Header header;
  Sums unnamed;
  bool has_summary = false;

  bool has_unnamed_cost() const {
    const auto is_positive = [](Wide sum) { return sum != 0 && !callgrind::is_negative(sum); };
    return std::any_of(unnamed.begin(), unnamed.end(), is_positive);
  }
  bool was_named_before() const {
    return std::any_of(header.descriptions.begin(), header.descriptions.end(),
                       [](const std::string& text) { return text.starts_with(kMark); });
  }
  /// cg_diff's output, whose costs are differences. No run has the proportions of those.
  bool is_difference() const {
    return std::any_of(unnamed.begin(), unnamed.end(), callgrind::is_negative) ||
           std::any_of(header.descriptions.begin(), header.descriptions.end(),
                       [](const std::string& text) { return text.starts_with("Files compared:"); });
  }
  bool can_be_split() const {
    return has_unnamed_cost() && !was_named_before() && !is_difference();
  }
};

/// Reads and checks the whole profile.
Contents examine(Input& input) {
  callgrind::Names names;
  Diagnostics repeated;
  callgrind::Reader reader(input, names, repeated);
  Contents contents;
  reader.read([&](const Block& block) {
    contents.unnamed.resize(reader.header().layout.events.size());
    contents.has_summary = contents.has_summary || block.text.starts_with("summary:");
    for (const Record& record : block.records) {
      if (record.kind != Record::Kind::kCosts || names[record.file].text != "???" ||
          names[block.identity.function].text != "???") {
        continue;
      }
      callgrind::add_cost_lines(record.text, reader.header().layout.columns, contents.unnamed);
    }
  });
  contents.header = reader.header();
  if (contents.header.layout.events.empty()) throw Error("{}: is empty", input.name());
  input.rewind();
  return contents;
}

std::string_view flag_for(std::string_view event) {
  return event.starts_with('B') ? "--branch-sim=yes" : "--cache-sim=yes";
}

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

Input open_companion(const FormatOptions& options) { return Input(*options.companion); }

Survey survey(Profile& profile, const FormatOptions& options) {
  const Contents contents = examine(profile.input());
  if (!contents.can_be_split()) return {{}, false};
  if (!options.companion) throw needs_companion(profile, contents.header);

  Input companion = open_companion(options);
  companion.fill_to(1 << 16);
  if (recognises(companion.window()) || !callgrind::format().recognises(companion.window())) {
    throw Error("{}: --companion needs a Callgrind profile; record one with:\n  {}",
                companion.name(), record_command(contents.header));
  }
  return {callgrind::recording_of(companion)};
}

std::string describe(const Split& split) {
  const auto worst = std::max_element(
      split.comparisons.begin(), split.comparisons.end(),
      [](const auto& a, const auto& b) { return a.difference() < b.difference(); });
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

std::string_view program_of(std::string_view command) { return base_name(take_word(command)); }

void report(Job& job, const Split& split, const Header& own, const Header& companion) {
  job.diagnostics.note("{}", describe(split));
  job.estimated = std::any_of(split.comparisons.begin(), split.comparisons.end(),
                              [](const Comparison& one) { return one.own != one.companion; });
  const bool far_apart =
      !split.comparisons.empty() && split.comparisons.front().difference() > kUnrelated;
  if (far_apart || program_of(own.command) != program_of(companion.command)) {
    job.diagnostics.warn(
        "the two runs look unrelated ({} and {}), so the split may mislead; 'jitfix COMPANION --to "
        "cachegrind' needs only one run",
        excerpt(own.command), excerpt(companion.command));
  }
  for (const std::string_view flag : {"--cache-sim=yes", "--branch-sim=yes"}) {
    std::vector<std::string> events = split.missing_events;
    std::erase_if(events, [&](const std::string& event) { return flag_for(event) != flag; });
    if (events.empty()) continue;
    job.diagnostics.warn("the companion lacks {}, whose cost stays unnamed; record it with {}",
                         fmt::join(events, ", "), flag);
  }
}

void check_totals(const Split& split, const Sums& unnamed) {
  Sums written(unnamed.size());
  for (const auto& [key, lines] : split.functions) {
    for (const auto& [line, sums] : lines) {
      for (std::size_t event = 0; event < sums.size(); ++event) written[event] += sums[event];
    }
  }
  if (written != unnamed) throw Error("{}", kTotalChanged);
}

/// Copies the profile without its unnamed cost, and adds the split's lines before `summary:`.
void write_split(Input& input, Output& output, const Split& split) {
  bool in_unnamed_file = false;
  bool in_unnamed_function = false;
  for (LineReader lines(input); lines.next();) {
    std::string_view line = trim(lines.text());
    if (line.starts_with("cmd:")) {
      output.write(fmt::format("desc: {}{}{}", kMark, describe(split), lines.ending()));
    }
    if (line.starts_with("summary:")) {
      for (const auto& [key, costs] : split.functions) write_cachegrind_lines(output, key, costs);
    }
    const bool is_cost = !line.empty() && callgrind::starts_cost_line(line.front());
    const bool is_function = take_prefix(line, "fn=");
    if (is_function) in_unnamed_function = trim(line) == "???";
    if (take_prefix(line, "fl=")) in_unnamed_file = trim(line) == "???";
    if (!(is_cost && in_unnamed_file && in_unnamed_function)) output.write(lines.raw());
  }
}

/// Says how the profile's own unnamed cost was shared out, in place of the companion's.
void book(Job& job, const Split& split, const Header& header) {
  job.coverage = {};
  job.coverage.set_unit(header.layout.events.front());
  for (const auto& [key, lines] : split.functions) {
    const Function* function = key.is_jit ? job.resolver.function_named(key.function) : nullptr;
    for (const auto& [line, sums] : lines) {
      const auto cost = static_cast<Cost>(sums.front());
      if (function != nullptr) {
        job.coverage.add(function, 0, cost);
      } else {
        job.coverage.add_unplaced("???", cost);
      }
    }
  }
}

void rewrite(Job& job) {
  Input& input = job.profile.input();
  const Contents contents = examine(input);
  Output& output = job.destination.open(input.encoding());
  job.viewer = "cg_annotate {}";
  if (!contents.can_be_split()) {
    job.diagnostics.note("{}: has nothing to split, and is passed on as it is", input.name());
    return output.copy_rest_of(input);
  }
  if (!contents.has_summary) throw Error("{}: is cut off: it has no 'summary:' line", input.name());

  Input companion_input = open_companion(job.options);
  const FlatProfile companion = callgrind::name_and_flatten(job, companion_input);
  const bool has_names = std::any_of(companion.functions.begin(), companion.functions.end(),
                                     [](const auto& function) { return function.first.is_jit; });
  if (!has_names) return output.copy_rest_of(input);

  const Split split = split_unnamed(contents.header.layout.events, contents.unnamed, companion);
  check_totals(split, contents.unnamed);
  report(job, split, contents.header, companion.header);
  book(job, split, contents.header);
  write_split(input, output, split);
}

}  // namespace

Format format() { return {"cachegrind", recognises, survey, rewrite}; }

}  // namespace jitfix::cachegrind
