#include "cachegrind/cachegrind.h"

#include <fmt/format.h>

#include <algorithm>

#include "cachegrind/contents.h"
#include "cachegrind/messages.h"
#include "cachegrind/split.h"
#include "callgrind/callgrind.h"
#include "io/line_reader.h"

namespace jitfix::cachegrind {
namespace {

using callgrind::Header;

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

ProfileInfo inspect(Profile& profile, const FormatOptions& options) {
  const Contents contents(profile.input());
  if (!contents.can_be_split()) return {{}, false};
  if (!options.companion) throw needs_companion(profile, contents.header);

  profile.companion = std::make_unique<Input>(*options.companion);
  Input& companion = *profile.companion;
  companion.fill_to(1 << 16);
  if (recognises(companion.window()) || !callgrind::format().recognises(companion.window())) {
    throw Error("{}: --companion needs a Callgrind profile; record one with:\n  {}",
                companion.name(), record_command(contents.header));
  }
  return {callgrind::recording_of(companion)};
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
        job.coverage.add({function, function->shared ? Certainty::kShared : Certainty::kCertain}, 0,
                         cost);
      } else {
        job.coverage.add_unplaced("???", cost);
      }
    }
  }
}

void rewrite(Job& job) {
  Input& input = job.profile.input();
  const Contents contents(input);
  Output& output = job.destination.open(input.encoding());
  job.viewer = "cg_annotate {}";
  if (!contents.can_be_split()) {
    job.diagnostics.note("{}: has nothing to split, and is passed on as it is", input.name());
    return output.copy_rest_of(input);
  }
  if (!contents.has_summary) throw Error("{}: is cut off: it has no 'summary:' line", input.name());

  job.profile.companion->rewind();
  const FlatProfile companion = callgrind::name_and_flatten(job, *job.profile.companion);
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

Format format() { return {"cachegrind", recognises, inspect, rewrite}; }

}  // namespace jitfix::cachegrind
