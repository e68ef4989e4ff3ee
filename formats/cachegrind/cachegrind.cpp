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
Likeness recognise(std::string_view head) {
  bool has_command = false;
  while (!head.empty()) {
    const std::string_view line = take_line(head);
    if (line.starts_with("events:")) {
      return likeness_if(has_command && !contains(head, "\ncalls=") && !contains(head, "\nfn=0x") &&
                             !contains(head, "\nob=") && !contains(head, "\nfl=(1)"),
                         Likeness::kStructure);
    }
    has_command = has_command || line.starts_with("cmd:");
    for (const char* key : {"# callgrind", "version:", "creator:", "positions:", "pid:", "part:"}) {
      if (line.starts_with(key)) return Likeness::kNone;
    }
  }
  return Likeness::kNone;
}

/// Copies the profile without its unnamed cost, and adds the split's lines before `summary:`.
void write_split(Input& input, Output& output, const Split& split, const Sums& unnamed) {
  bool in_unnamed_file = false;
  bool in_unnamed_function = false;
  for (LineReader lines(input); lines.next();) {
    std::string_view line = trim(lines.text());
    if (line.starts_with("cmd:")) {
      output.write(fmt::format("desc: {}{}{}", kMark, describe(split), lines.ending()));
    }
    if (line.starts_with("summary:")) write_cachegrind_lines(output, split.functions, unnamed);
    const bool is_cost = !line.empty() && callgrind::starts_cost_line(line.front());
    const bool is_function = take_prefix(line, "fn=");
    if (is_function) in_unnamed_function = trim(line) == "???";
    if (take_prefix(line, "fl=")) in_unnamed_file = trim(line) == "???";
    if (!(is_cost && in_unnamed_file && in_unnamed_function)) output.write(lines.raw());
  }
}

/// Says how the profile's own unnamed cost was shared out, in place of the companion's.
Coverage coverage_of(const Job& job, const Split& split, const FlatProfile& companion,
                     const Header& header) {
  Coverage coverage;
  coverage.set_unit(header.layout.events.front());
  for (const std::string& object : companion.coverage.objects()) coverage.add_object(object);
  for (const auto& [key, lines] : split.functions) {
    const Function* function = key.is_jit ? job.resolver.function_named(key.function) : nullptr;
    for (const auto& [line, sums] : lines) {
      const auto cost = static_cast<Cost>(sums.front());
      if (function != nullptr) {
        coverage.add({function, function->shared ? Certainty::kShared : Certainty::kCertain}, 0,
                     cost);
      } else {
        coverage.add_unplaced("???", cost);
      }
    }
  }
  return coverage;
}

std::string viewer(const Job& job) { return "cg_annotate " + job.output_word(); }

Rewritten pass_on(const Job& job, Coverage coverage) {
  Input& input = job.profile.input();
  job.destination.open(input.encoding()).copy_rest_of(input);
  return {std::move(coverage), viewer(job)};
}

Rewritten leave_unsplit(const Job& job) {
  job.diagnostics.note("{}: has nothing to split, and is passed on as it is", job.profile.name());
  return pass_on(job, {});
}

Rewritten split_by(const Job& job, const Contents& contents, Input& companion_input) {
  Input& input = job.profile.input();
  if (!contents.has_summary) throw Error("{}: is cut off: it has no 'summary:' line", input.name());
  companion_input.rewind();
  const FlatProfile companion = callgrind::name_and_flatten(job, companion_input);
  const auto is_jit = [](const auto& function) { return function.first.is_jit; };
  if (std::ranges::none_of(companion.functions, is_jit)) return pass_on(job, companion.coverage);

  const Split split = split_unnamed(contents.header.layout.events, contents.unnamed, companion);
  report(job.diagnostics, split, contents.header, companion.header);
  write_split(input, job.destination.open(input.encoding()), split, contents.unnamed);
  return {coverage_of(job, split, companion, contents.header), viewer(job), split.is_estimate()};
}

ProfileInfo inspect(Profile& profile, const FormatOptions& options) {
  const Contents contents(profile.input());
  if (!contents.can_be_split()) return {leave_unsplit, {}, false};
  if (!options.companion) throw needs_companion(profile, contents.header);

  // It is kept open, since a pipe opens only once.
  const auto companion = std::make_shared<Input>(*options.companion);
  companion->fill_to(1 << 16);
  if (callgrind::format().recognise(companion->window()) <= recognise(companion->window())) {
    throw Error("{}: --companion needs a Callgrind profile; record one with:\n  {}",
                companion->name(), record_command(contents.header));
  }
  return {.rewrite = [=](const Job& job) { return split_by(job, contents, *companion); },
          .recording = callgrind::recording_of(*companion),
          .run_file = options.companion};
}

}  // namespace

Format format() {
  return {"cachegrind", recognise, inspect, {.companion = true, .to_cachegrind = true}};
}

}  // namespace jitfix::cachegrind
