#include <algorithm>
#include <numeric>

#include "io/line_reader.h"
#include "io/splicer.h"
#include "perf/perf.h"
#include "perf/script_line.h"
#include "support/text.h"

namespace jitfix::perf {
namespace {

struct FoldedLine {
  std::string_view stack;
  Cost count = 0;
};

/// A fraction is rounded up, so that the stack still counts towards the coverage.
std::optional<Cost> take_count(std::string_view& line) {
  const std::size_t blank = line.find_last_of(" \t");
  if (blank == std::string_view::npos) return std::nullopt;
  std::string_view word = line.substr(blank + 1);
  const auto count = parse_decimal(take_until(word, '.'));
  if (!count || !std::all_of(word.begin(), word.end(), is_digit)) return std::nullopt;
  line = trim_right(line.substr(0, blank));
  const bool has_fraction = word.find_first_not_of('0') != std::string_view::npos;
  return *count + (has_fraction ? 1 : 0);
}

std::optional<FoldedLine> parse_line(std::string_view line) {
  line = trim(line);
  const auto count = take_count(line);
  if (!count) return std::nullopt;
  take_count(line);  // A differential flame graph has two.
  return FoldedLine{line, *count};
}

bool is_filler(std::string_view line) { return trim(line).empty() || line.starts_with('#'); }

Likeness recognise_folded(std::string_view head) {
  std::size_t titles = 0;
  std::size_t stacks = 0;
  bool has_frames = false;
  for (head = head.substr(0, head.rfind('\n')); !head.empty();) {
    const std::string_view line = take_line(head);
    if (is_filler(line)) continue;
    const auto folded = parse_line(line);
    ++(folded ? stacks : titles);
    has_frames = has_frames ||
                 (folded &&
                  (contains(line, ";") || (has_hex_prefix(line) && !contains(folded->stack, " "))));
  }
  return likeness_if(has_frames && stacks > titles, Likeness::kFaint);
}

struct BareFrame {
  Address address = 0;
  std::optional<ProcessId> process;
};

std::optional<BareFrame> parse_frame(std::string_view frame) {
  constexpr std::size_t kFewestBareDigits = 8;
  std::optional<ProcessId> process;
  if (take_prefix(frame, "[") && frame.ends_with(">]")) {
    const std::string_view object = trim(take_until(frame, '<'));
    if (object != "unknown" && !is_anonymous_memory(object)) return std::nullopt;
    process = process_of_object(object);
    frame.remove_suffix(std::min<std::size_t>(frame.size(), 2));
  } else if (!has_hex_prefix(frame) && frame.size() < kFewestBareDigits) {
    return std::nullopt;
  }
  const auto address = parse_hex(frame);
  return address ? std::optional(BareFrame{*address, process}) : std::nullopt;
}

/// Unless it is given `--addrs`, stackcollapse-perf.pl leaves only the object of unnamed code.
bool has_lost_its_address(std::string_view frame, bool is_leaf) {
  // As a caller, this is mostly the end of an unwind that failed.
  if (frame == kUnknownFrame) return is_leaf;
  if (!take_prefix(frame, "[") || !frame.ends_with(']')) return false;
  frame.remove_suffix(1);
  return !frame.empty() && is_anonymous_memory(frame);
}

/// FlameGraph's annotations, such as `_[j]` for JIT code, stay on the frame.
std::string_view without_annotation(std::string_view frame) {
  constexpr std::size_t kLength = 4;
  const bool annotated = frame.size() > kLength && frame.ends_with(']') &&
                         frame.substr(frame.size() - kLength, 2) == "_[";
  return annotated ? frame.substr(0, frame.size() - kLength) : frame;
}

std::string folded_names(std::span<const Frame> frames) {
  std::string names;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    std::string name = replace_all(frame->function->printable_name(), ";", ":");
    const std::string_view bare = without_annotation(name);
    if (parse_frame(bare) || has_lost_its_address(bare, true)) name.insert(0, "jit:");
    names += frame == frames.rbegin() ? name : fmt::format(";{}_[i]", name);
  }
  return names;
}

void rewrite_line(std::string_view raw, const FoldedLine& line, Lookup& lookup, Output& output) {
  lookup.begin_sample(line.count);
  std::vector<std::string_view> frames;
  for (std::string_view rest = line.stack; !rest.empty();) {
    frames.push_back(without_annotation(take_until(rest, ';')));
  }
  std::vector<Answer> answers(frames.size());
  for (std::size_t index = frames.size(); index-- > 0;) {
    if (const auto frame = parse_frame(frames[index])) {
      answers[index] = lookup.name_frame({.address = frame->address,
                                          .process = frame->process,
                                          .is_return_address = index + 1 < frames.size()});
    } else if (has_lost_its_address(frames[index], index + 1 == frames.size())) {
      lookup.add_unplaced_frame(kUnknownFrame);
    }
    lookup.pass_running_frame();
  }
  Splicer named(output, raw);
  for (std::size_t index = 0; index < frames.size(); ++index) {
    if (!answers[index]) continue;
    named.replace(frames[index], folded_names(answers[index].frames));
  }
  named.finish();
}

Rewritten rewrite_folded(const Job& job) {
  job.lookup.coverage().own_costs().weigh_samples("samples", 1);
  Input& input = job.profile.input();
  Output& output = job.destination.open(input.encoding());
  std::uint64_t others = 0;
  std::uint64_t first_other = 0;
  Cost divisor = 0;
  for (LineReader lines(input); lines.next();) {
    const bool filler = is_filler(lines.text());
    const auto line = filler ? std::nullopt : parse_line(lines.text());
    if (!line && !filler && others++ == 0) first_other = lines.number();
    rewrite_line(lines.raw(), line.value_or(FoldedLine{}), job.lookup, output);
    if (line) divisor = std::gcd(divisor, line->count);
  }
  // stackcollapse-perf.pl adds up periods, which are all alike for a timer.
  constexpr Cost kShortestPeriod = 10'000;
  job.lookup.begin_stack(0);
  if (divisor >= kShortestPeriod) job.lookup.coverage().own_costs().correct_period(divisor);
  if (others > 0) {
    job.diagnostics.warn("{}: left {} without a count as they were, the first at line {}",
                         input.name(), counted(others, "line"), first_other);
  }
  return {fmt::format("flamegraph.pl {} > flame.svg", job.output_word())};
}

Survey survey_folded(Profile& profile, const SurveyOptions& /*options*/) {
  Recording recording;
  for (LineReader lines(profile.input()); lines.next();) {
    if (!contains(lines.text(), "[perf-")) continue;
    for (std::string_view rest = parse_line(lines.text()).value_or(FoldedLine{}).stack;
         !rest.empty();) {
      const auto frame = parse_frame(without_annotation(take_until(rest, ';')));
      if (frame && frame->process) recording.processes.insert(*frame->process);
    }
  }
  return {rewrite_folded, recording};
}

}  // namespace

Format folded_format() {
  Format format{"folded", recognise_folded, survey_folded};
  format.advice.lost_addresses =
      "the stacks were folded without their addresses; give jitfix the text of 'perf script' and "
      "fold the result, or fold with 'stackcollapse-perf.pl --addrs'";
  format.output_signature = R"((?m)(?:^|;)(?P<name>[^;\n]+?)(?:_\[\w\])?(?:;|\s+[\d.]+\r?$))";
  return format;
}

}  // namespace jitfix::perf
