#include "text/text.h"

#include <algorithm>

#include "support/pattern.h"
#include "support/re2.h"
#include "support/text.h"
#include "symbolize/stack_walk.h"
#include "text/loose_addresses.h"
#include "text/plain_line.h"
#include "text/stack_follower.h"
#include "text/stack_tally.h"

namespace jitfix::text {
namespace {

/// `~` stands for any number of a terminal's colours.
std::shared_ptr<const RE2> with_colours(std::string_view pattern) {
  return compile_pattern(replace_all(pattern, "~", R"((?:\x1b\[[\d;]*[mK])*)"));
}

Likeness recognise(std::string_view head) {
  constexpr std::size_t kEvidence = 4096;
  constexpr std::ptrdiff_t kMostStrayBytes = 8;
  const auto is_binary = [](char c) { return static_cast<unsigned char>(c) < '\a'; };
  if (std::ranges::count_if(head.substr(0, kEvidence), is_binary) > kMostStrayBytes) {
    return Likeness::kNone;
  }
  // A sanitizer's title, a numbered frame, glibc's frame, ms_print's title, and bpftrace's stack.
  static const auto kOwnLine = with_colours(
      R"((?m)(?:ERROR|WARNING|SUMMARY): \w+Sanitizer: |#\d+ +~0x[0-9a-f]+~ +(?:in |\()|frame #\d+: ~0x|)"
      R"(\(\S*\+0x[0-9a-f]+\) ?\[0x[0-9a-f]+\]~\r?$|ms_print arguments:|(?:^|\s)@\w*\[[^\]\n]*\n.*(?:\t|  )\S)");
  if (matches_part(head, *kOwnLine)) return Likeness::kStructure;
  static const auto kHint = with_colours(
      R"((?m)\[0x[0-9a-f]{6,}\]~\r?$|0x[0-9a-f]+~ in ~\?\?|Attach(?:ing|ed) \d+ probe|)"
      R"(bytes in \d+ allocations from stack|[0-9a-f]{6}\s+\[unknown\])");
  return likeness_if(matches_part(head, *kHint), Likeness::kFaint);
}

class TextRewriter {
 public:
  explicit TextRewriter(const Job& job)
      : job_(job), input_(job.profile.input()), lines_(input_), output_(job.open_filter(lines_)) {}

  Coverage run() {
    while (lines_.next()) {
      line_.assign(lines_.raw());
      stack_.follow(line_.text());
      if (const auto count = stack_.count()) tally_.end_stack(*count);
      if (stack_.is_first_frame()) tally_.end_stack();
      if (!name_frame() && !name_summary()) remark_on_addresses();
    }
    return tally_.finish();
  }

 private:
  /// A program that still runs may have added symbols since it last wrote to the pipe.
  Resolver& resolver() {
    const std::uint64_t arrived = input_.offset() + input_.window().size();
    const std::pair state(arrived, stack_.process());
    if (input_.file().is_pipe() && job_.newest_resolver &&
        std::exchange(refreshed_at_, state) != state) {
      resolver_ = &job_.newest_resolver(stack_.process());
    }
    return *resolver_;
  }

  void write_with(std::string_view part, std::string replacement) {
    const PlainLine::Edit edit{part, std::move(replacement)};
    output_.write(line_.edited({&edit, 1}));
  }

  bool name_frame() {
    const auto frame = find_unnamed_frame(line_.text(), stack_.context());
    if (!frame) return false;
    const Answer answer =
        resolver().symbolize({.address = frame->address,
                              .process = stack_.process(),
                              .is_return_address = stack_.is_return_address(*frame)});
    if (stack_.begins_stack(*frame)) tally_.end_stack();
    if (answer || memory_of(frame->object) == MemoryKind::kAnonymous) {
      tally_.add_frame(answer, frame->address);
    }
    if (stack_.is_first_frame() && awaits_culprit_) culprit_ = culprit_of(answer);
    awaits_culprit_ = false;
    answer ? write_frames(*frame, answer) : output_.write(lines_.raw());
    return true;
  }

  /// The line is repeated for each inlined function, unless that would repeat a cost.
  void write_frames(const UnnamedFrame& unnamed, const Answer& answer) {
    std::string names;
    for (const Frame& frame : answer.frames) {
      names += unnamed.style->spell(answer, frame, unnamed.address);
      const bool is_last = &frame == &answer.frames.back();
      if (unnamed.style->stack == FrameStyle::Stack::kTree && !is_last) {
        names += " inlined in ";
        continue;
      }
      write_with(unnamed.gap, std::exchange(names, {}));
      if (!is_last && lines_.ending().empty()) output_.write("\n");
    }
  }

  static std::string culprit_of(const Answer& answer) {
    if (!answer) return {};
    const auto& [function, source] = answer.frames.front();
    return fmt::format(
        "{} in {}",
        source.file.empty() ? "([jit])" : fmt::format("{}:{}", printable(source.file), source.line),
        function->printable_name());
  }

  /// A sanitizer sums a report up by its first frame.
  bool name_summary() {
    constexpr std::string_view kUnknown = "(<unknown module>)";
    const std::string_view text = line_.text();
    if (stack_.is_first_frame()) awaits_culprit_ = false;
    if (!contains(text, "Sanitizer: ") && !contains(text, "runtime error: ")) return false;
    const std::string culprit = std::exchange(culprit_, {});
    awaits_culprit_ = !contains(text, "SUMMARY: ");
    if (awaits_culprit_ || culprit.empty() || !contains(text, kUnknown)) return false;
    write_with(text.substr(text.find(kUnknown), kUnknown.size()), culprit);
    return true;
  }

  /// A number that no symbol covers is taken for data, and does not count.
  void remark_on_addresses() {
    if (!job_.options.is_format_given) return output_.write(lines_.raw());
    std::vector<PlainLine::Edit> edits;
    for (const LooseAddress& address : loose_addresses_in(line_.text())) {
      const Answer answer = resolver().symbolize({address.value, stack_.process()});
      if (!answer || has_name_beside(address, answer, line_.text())) continue;
      const Answer as_caller = resolver().symbolize({call_before(address.value), stack_.process()});
      if (has_name_beside(address, as_caller, line_.text())) continue;
      edits.push_back({address.word.substr(address.word.size()), remark_on(address.value, answer)});
      tally_.end_stack();
      tally_.add_frame(answer, address.value);
      tally_.end_stack();
    }
    output_.write(line_.edited(edits));
  }

  const Job& job_;
  Input& input_;
  LineReader lines_;
  Output& output_;
  Resolver* resolver_ = &job_.resolver;
  std::pair<std::uint64_t, std::optional<ProcessId>> refreshed_at_;

  PlainLine line_;
  StackFollower stack_;
  StackTally tally_;
  bool awaits_culprit_ = false;
  std::string culprit_;
};

Rewritten rewrite(const Job& job) {
  return {TextRewriter(job).run(), "less -R " + job.output_word()};
}

ProfileInfo inspect(Profile& profile, const FormatOptions& /*options*/) {
  ProfileInfo info{rewrite};
  info.recording.open_ended = info.follows_symbols = profile.input().file().is_pipe();
  if (info.follows_symbols) return info;
  PlainLine line;
  StackFollower stack;
  for (LineReader lines(profile.input()); lines.next();) {
    line.assign(lines.raw());
    stack.follow(line.text());
    if (const auto process = stack.process()) info.recording.processes.insert(*process);
  }
  return info;
}

}  // namespace

Format format() {
  return {.name = "text", .recognise = recognise, .inspect = inspect, .is_filter = true};
}

}  // namespace jitfix::text
