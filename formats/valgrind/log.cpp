#include "io/line_reader.h"
#include "support/log_line.h"
#include "support/text.h"
#include "valgrind/frame.h"
#include "valgrind/valgrind.h"

namespace jitfix::valgrind {
namespace {

/// The process in `==PID==` or `==00:00:00:01.234 PID==` at the end of `text`. The program's own
/// output may come before it.
std::optional<ProcessId> process_at_end(std::string_view text) {
  if (!text.ends_with("==")) return std::nullopt;
  text.remove_suffix(2);
  const std::size_t before_digits = text.find_last_not_of("0123456789");
  const std::size_t before_time = text.find_last_not_of("0123456789:. ");
  if (before_time == std::string_view::npos || !text.substr(0, before_time + 1).ends_with("==")) {
    return std::nullopt;
  }
  return parse_process_id(text.substr(before_digits + 1));
}

std::optional<ProcessId> process_of_line(std::string_view line) {
  const std::size_t end = line.find("== ", 2);
  return end == std::string_view::npos ? std::nullopt : process_at_end(line.substr(0, end + 2));
}

std::optional<ProcessId> process_of_frame(const TextFrame& frame) {
  const std::string_view before = frame.before;
  if (!before.ends_with(" at ") && !before.ends_with(" by ")) return std::nullopt;
  return process_at_end(trim_right(before.substr(0, before.size() - 3)));
}

Likeness recognise_log(std::string_view head) {
  while (!head.empty()) {
    const std::string_view line = undecorated(take_line(head));
    const bool is_own_line =
        line.starts_with("==") || contains(line, " at 0x") || contains(line, " by 0x");
    if (is_own_line && process_of_line(line)) return Likeness::kSignature;
  }
  return Likeness::kNone;
}

Rewritten rewrite_log(const Job& job) {
  FrameNamer namer(job.resolver, "frames");
  Input& input = job.profile.input();
  LineReader lines(input);
  Output& output = job.open_filter(lines);
  while (lines.next()) {
    if (contains(lines.text(), " at 0x")) namer.begin_stack(1);
    const auto frame = find_text_frame(lines.text());
    const auto process = frame ? process_of_frame(*frame) : std::nullopt;
    const auto names = process ? namer.names_of(*frame, process) : std::vector<std::string>();
    if (names.empty()) output.write(lines.raw());
    for (const std::string& name : names) {
      std::string line = with_name(lines.raw(), *frame, name);
      if (&name != &names.front()) line.replace(frame->before.size() - 3, 2, "by");
      output.write(line + (&name != &names.back() && lines.ending().empty() ? "\n" : ""));
    }
  }
  return {namer.coverage(), "less " + job.output_word()};
}

ProfileInfo inspect_log(Profile& profile, const FormatOptions& /*options*/) {
  Input& input = profile.input();
  Recording recording;
  recording.open_ended = input.file().is_pipe();
  const auto note = [&](std::string_view line) {
    if (const auto process = process_of_line(line)) recording.processes.insert(*process);
  };
  if (recording.open_ended) {
    for (std::string_view head = input.window(); !head.empty();) note(take_line(head));
  } else {
    for (LineReader lines(input); lines.next();) note(lines.text());
  }
  return {rewrite_log, recording};
}

}  // namespace

Format log_format() {
  return {.name = "valgrind-log",
          .recognise = recognise_log,
          .inspect = inspect_log,
          .is_filter = true};
}

}  // namespace jitfix::valgrind
