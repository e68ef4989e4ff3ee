#include "cachegrind/cachegrind.h"

#include <fmt/format.h>

#include <algorithm>

#include "cachegrind/contents.h"
#include "cachegrind/messages.h"
#include "cachegrind/split.h"
#include "callgrind/callgrind.h"
#include "callgrind/flatten.h"
#include "callgrind/read/reader.h"

namespace jitfix::cachegrind {
namespace {

constexpr double kNearlyAll = 90;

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

void copy_without_unnamed_cost(const callgrind::Block& block, const callgrind::Names& names,
                               Buffer& text) {
  std::string_view rest = block.text;
  for (const callgrind::Record& record : block.records) {
    if (!is_unnamed_cost(record, block, names)) continue;
    text.append(rest.substr(0, offset_in(rest, record.text)));
    rest.remove_prefix(offset_in(rest, record.text) + record.text.size());
  }
  text.append(rest);
}

/// Copies the profile without its unnamed cost, and adds the lines of each part's split before its
/// `summary:`. Each part is read back before it is written.
void write_splits(Input& input, Output& output, const Contents& contents,
                  const std::vector<Split>& splits) {
  callgrind::Names names;
  Diagnostics known_already;
  callgrind::Reader reader(input, names, known_already);
  const callgrind::Layout& layout = reader.header().layout;
  callgrind::ChunkOutput text;
  std::size_t part = 0;
  reader.read([&](const callgrind::Block& block) {
    const std::string_view ending = block.text.ends_with("\r\n") ? "\r\n" : "\n";
    if (part < splits.size() && block.text.starts_with("cmd:")) {
      text.buffer().append(fmt::format("desc: {}{}{}", kMark, describe(splits[part]), ending));
    }
    if (part < splits.size() && is_summary(block, layout)) {
      callgrind::add_cachegrind_lines(text, splits[part].functions, ending);
      callgrind::write_checked(output, text, contents.parts[part++].total);
    }
    copy_without_unnamed_cost(block, names, text.buffer());
    // Before `events:`, no line is a cost line, whatever it looks like.
    if (!layout.events.empty()) return;
    output.write(text.text());
    text.clear();
  });
  output.write(text.text());
}

/// Says how the profile's own unnamed cost was shared out, in place of the companion's.
void book(const Job& job, const Split& split, const FlatProfile& companion) {
  Coverage& coverage = job.lookup.coverage();
  for (const auto& [key, lines] : split.functions) {
    Cost cost = 0;
    for (const auto& [line, sums] : lines) cost += static_cast<Cost>(sums.front());
    const auto known =
        key.is_jit ? companion.certainties.find(key.function) : companion.certainties.end();
    if (known == companion.certainties.end()) {
      coverage.add_unplaced("???", cost);
      continue;
    }
    Wide weight_left = 0;
    for (const auto& [kind, weight] : known->second) weight_left += weight;
    for (const auto& [kind, weight] : known->second) {
      const Cost share =
          weight_left == 0 ? cost : static_cast<Cost>(Wide{cost} * weight / weight_left);
      Verdict verdict{job.lookup.functions().named(key.function), kind.first, kind.second};
      if (split.is_estimate()) verdict.assume(Assumption::kProportions);
      coverage.add(verdict, 0, share, false);
      cost -= share;
      weight_left -= weight;
    }
  }
}

std::string viewer(const Job& job) { return "cg_annotate " + job.output_word(); }

/// Drops the own costs of the companion, which is another run.
void book_total(const Job& job, const Contents& contents) {
  OwnCostCounter& own = job.lookup.coverage().own_costs();
  own.clear();
  for (const Contents::Part& part : contents.parts) {
    if (part.total.empty()) continue;
    own.measure_in(contents.header.layout.events.front(), 1, 0);
    own.add_total(static_cast<Cost>(part.total.front()));
  }
}

Rewritten pass_on(const Job& job, const Contents& contents) {
  book_total(job, contents);
  Input& input = job.profile.input();
  job.destination.open(input.encoding()).copy_rest_of(input);
  return {viewer(job)};
}

Rewritten leave_unsplit(const Job& job, const Contents& contents) {
  job.diagnostics.append(contents.diagnostics);
  job.diagnostics.note("{}: has no ??? line to split, and is passed on as it is",
                       job.profile.name());
  return pass_on(job, contents);
}

Rewritten split_by(const Job& job, const Contents& contents, Input& companion_input,
                   callgrind::KeptBetweenPasses& kept) {
  Input& input = job.profile.input();
  if (!contents.has_summary) throw Error("{}: is cut off: it has no 'summary:' line", input.name());
  if (!contents.has_only_lines) {
    throw Error(
        "{}: has positions other than line numbers, so it is no Cachegrind file; try --format "
        "callgrind",
        input.name());
  }
  job.diagnostics.append(contents.diagnostics);
  companion_input.rewind();
  const FlatProfile companion = callgrind::name_and_flatten(job, companion_input, kept);
  const auto is_jit = [](const auto& function) { return function.first.is_jit; };
  if (std::ranges::none_of(companion.functions, is_jit)) return pass_on(job, contents);

  Rewritten rewritten{viewer(job)};
  Coverage& coverage = job.lookup.coverage();
  const Coverage of_companion = std::exchange(coverage, {});
  coverage.own_costs() = of_companion.own_costs();
  book_total(job, contents);
  coverage.set_unit(contents.header.layout.events.front());
  for (const std::string& object : of_companion.objects()) coverage.add_object(object);
  if (of_companion.percent() > kNearlyAll) {
    rewritten.obstacle =
        "the JIT's code has its names; the rest is native code without symbols, which Cachegrind "
        "lists as ??? too";
  }
  std::vector<Split> splits;
  for (const Contents::Part& part : contents.parts) {
    const Split& split =
        splits.emplace_back(split_unnamed(contents.header.layout.events, part.unnamed, companion));
    report(job.diagnostics, split, contents.header, companion.header);
    book(job, split, companion);
    rewritten.is_estimate = rewritten.is_estimate || split.is_estimate();
  }
  coverage.own_costs().add_in_proportion(of_companion.own_costs().result({}), coverage.named());
  write_splits(input, job.destination.open(input.encoding()), contents, splits);
  return rewritten;
}

Survey survey(Profile& profile, const SurveyOptions& options) {
  const Contents contents(profile.input());
  if (!contents.can_be_split()) {
    return {[=](const Job& job) { return leave_unsplit(job, contents); }, {}, false};
  }
  if (!options.format.companion) throw needs_companion(profile, contents.header);

  // It is kept open, since a pipe opens only once.
  const auto companion = std::make_shared<Input>(*options.format.companion);
  companion->fill_to(1 << 16);
  if (callgrind::format().recognise(companion->window()) <= recognise(companion->window())) {
    throw Error("{}: --companion needs a Callgrind profile; record one with:\n  {}",
                companion->name(), record_command(contents.header));
  }
  const auto pass = [=](const Job& job, callgrind::KeptBetweenPasses& kept) {
    return split_by(job, contents, *companion, kept);
  };
  return {.rewrite = callgrind::retry_if_misclassified(pass),
          .recording = callgrind::recording_of(*companion, options.given_symbols),
          .run_file = options.format.companion};
}

}  // namespace

Format format() {
  return {
      .name = "cachegrind",
      .recognise = recognise,
      .survey = survey,
      .takes = {.companion = true, .to = "cachegrind", .inlines_as_functions = true, .maps = true},
      .advice = callgrind::format().advice,
      .output_signature = R"(\nfn=(?P<name>.+?)\r?\n)"};
}

}  // namespace jitfix::cachegrind
