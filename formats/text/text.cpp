#include "text/text.h"

#include <algorithm>

#include "support/pattern.h"
#include "support/re2.h"
#include "support/text.h"
#include "text/loose_addresses.h"
#include "text/plain_line.h"
#include "text/stack_follower.h"
#include "valgrind/valgrind.h"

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
      R"((?m)(?:ERROR|WARNING|SUMMARY): \w+Sanitizer: |#\d+ +~0x[0-9a-f]+~ +(?:in |n/a |\()|frame #\d+: ~0x|)"
      R"(\(\S*\+0x[0-9a-f]+\) ?\[0x[0-9a-f]+\]~\r?$|ms_print arguments:|(?:^|\s)@\w*\[[^\]\n]*\n.*(?:\t|  )\S)");
  // LLVM, systemd-coredump, Node, Rust, HotSpot, Julia and Android.
  static const auto kCrash = with_colours(
      R"((?m)Stack dump(?::| without symbol)|Stack trace (?:of thread|\(most)|#\d+ +~0x[0-9a-f]+~ *\r?$|Native stack trace|^ *\d+: 0x[0-9a-f]+ \S+ \[|)"
      R"(stack backtrace:|^ *\d+: +0x[0-9a-f]+ - |Native frames: \(|# Problematic frame:|)"
      R"(in expression starting at |unknown function \(ip: |#\d+ pc [0-9a-f]{8})");
  if (matches_part(head, *kOwnLine) || matches_part(head, *kCrash)) return Likeness::kStructure;
  static const auto kHint = with_colours(
      R"((?m)\[0x[0-9a-f]{6,}\]~\r?$|0x[0-9a-f]+~ in ~\?\?|Attach(?:ing|ed) \d+ probe|)"
      R"(bytes in \d+ allocations from stack|[0-9a-f]{6}\s+\[unknown\])");
  return likeness_if(matches_part(head, *kHint), Likeness::kFaint);
}

/// The program's own output may come before one of Valgrind's lines, or in it.
Likeness recognise_valgrind_log(std::string_view head) {
  static const auto kOwnLine =
      with_colours(R"((?m)^(?:\S+ )?~==(?:[\d:.]+ )?\d+== |==(?:[\d:.]+ )?\d+== +(?:at|by) 0x)");
  return likeness_if(matches_part(head, *kOwnLine), Likeness::kSignature);
}

class TextRewriter {
 public:
  TextRewriter(const Job& job, bool names_any_address)
      : diagnostics_(job.diagnostics),
        lookup_(job.lookup),
        lines_(job.profile.input()),
        output_(job.open_filter(lines_)),
        names_any_address_(names_any_address) {}

  void run() {
    while (lines_.next()) {
      line_.assign(lines_.raw());
      stack_.follow(line_.text());
      if (const auto count = stack_.count()) lookup_.set_stack_cost(*count);
      if (stack_.count()) lookup_.begin_stack(1);
      if (stack_.is_first_frame()) lookup_.begin_sample(1);
      const std::optional<Address> doubtful = std::exchange(trampoline_, std::nullopt);
      const bool is_frame = name_frame(doubtful);
      if (!is_frame) count_as_unnamed(doubtful);
      if (!is_frame && !name_summary()) remark_on_addresses();
    }
    count_as_unnamed(trampoline_);
  }

 private:
  /// Rust prints the code that a signal handler returns to like any frame without a name. All that
  /// sets it apart is that libc aligns it, and that a named frame follows.
  bool may_be_trampoline(const UnnamedFrame& frame, const Query& query) {
    return frame.gap == "<unknown>" && frame.address % 16 == 0 && !lookup_.at(query);
  }

  void count_as_unnamed(std::optional<Address> address) {
    if (address) lookup_.add_frame(lookup_.unnamed_in(stack_.process()), *address);
  }

  bool name_frame(std::optional<Address> trampoline) {
    const auto frame = find_unnamed_frame(line_.text(), stack_.context());
    if (!frame) return false;
    if (stack_.begins_stack(*frame) && !stack_.is_first_frame()) lookup_.begin_sample(1);
    Query query{.address = frame->address,
                .process = stack_.process(),
                .is_return_address = stack_.is_return_address(*frame) && !trampoline,
                .memory = stack_.memory_of(*frame)};
    // Some stacks end in a frame at address 0.
    if (frame->address == 0) {
      query.memory = MemoryKind::kMayBeNative;
    } else if (may_be_trampoline(*frame, query)) {
      query.memory = MemoryKind::kMayBeNative;
      trampoline_ = frame->address;
    }
    const Answer answer = lookup_.name_frame(query);
    if (!answer) count_as_unnamed(trampoline);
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
      std::vector<PlainLine::Edit> edits = {{unnamed.gap, std::exchange(names, {})}};
      if (!unnamed.verb.empty() && &frame != answer.frames.data()) {
        edits.insert(edits.begin(), {unnamed.verb, "by"});
      }
      output_.write(line_.edited(edits));
      if (!is_last && lines_.ending().empty()) output_.write("\n");
    }
  }

  static std::string culprit_of(const Answer& answer) {
    if (!answer) return {};
    const auto& [function, source, declared] = answer.frames.front();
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
    const PlainLine::Edit edit{text.substr(text.find(kUnknown), kUnknown.size()), culprit};
    output_.write(line_.edited({&edit, 1}));
    return true;
  }

  /// A number that no symbol covers is taken for data, and does not count.
  void remark_on_addresses() {
    std::vector<PlainLine::Edit> edits;
    for (const LooseAddress& address : loose_addresses_in(names_any_address_ ? line_.text() : "")) {
      const Answer answer = lookup_.at({.address = address.value,
                                        .process = stack_.process(),
                                        .is_return_address = stack_.is_java_caller(address.value)});
      if (!answer || has_name_beside(address, answer, line_.text())) continue;
      const Answer as_caller = lookup_.at({call_before(address.value), stack_.process()});
      if (has_name_beside(address, as_caller, line_.text())) continue;
      edits.push_back({address.word.substr(address.word.size()), remark_on(address.value, answer)});
      lookup_.begin_stack(1);
      lookup_.add_frame(answer, address.value);
      lookup_.begin_stack(1);
    }
    if (edits.empty() && is_unreadable_frame(line_.text())) count_unreadable_frame();
    output_.write(line_.edited(edits));
  }

  void count_unreadable_frame() {
    lookup_.coverage().add_unplaced(std::string(kUnknownFrame), 1, true);
    if (std::exchange(has_unreadable_frame_, true)) return;
    diagnostics_.warn(
        "line {} looks like a frame without a name, but has no address that jitfix can use; such "
        "frames count as unnamed. Rust prints addresses with RUST_BACKTRACE=full, and --format "
        "text names an address anywhere",
        lines_.number());
  }

  Diagnostics& diagnostics_;
  Lookup& lookup_;
  LineReader lines_;
  Output& output_;
  bool names_any_address_;

  PlainLine line_;
  StackFollower stack_;
  std::optional<Address> trampoline_;  ///< The latest frame, if it may be one.
  bool has_unreadable_frame_ = false;
  bool awaits_culprit_ = false;
  std::string culprit_;
};

Rewritten rewrite(const Job& job) {
  job.lookup.coverage().set_unit("stacks");
  TextRewriter(job, job.options.is_format_given).run();
  return {"less -R " + job.output_word()};
}

Rewritten rewrite_valgrind_log(const Job& job) {
  job.lookup.coverage().set_unit("frames");
  TextRewriter(job, false).run();
  return {"less " + job.output_word()};
}

template <Rewritten (*rewrite)(const Job&)>
Survey survey(Profile& profile, const SurveyOptions& /*options*/) {
  Survey info{rewrite, {.is_live = profile.input().file().is_pipe()}};
  if (info.recording.is_live) return info;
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
  Format result{
      .name = "text",
      .recognise = recognise,
      .survey = survey<rewrite>,
      .is_filter = true,
      .output_signature =
          R"(\[jit\]|0x(?P<address>[0-9a-fA-F]+)(?: in|:) [^?]|(?:\t|  |#\d+ )(?:\w+\s+)??(?P<name>\S.*?)(?:\+\w+|(?: \S+)? \(0x))"};
  result.advice.lost_addresses = "jitfix cannot read the addresses of the frames";
  return result;
}

Format valgrind_log_format() {
  return {.name = "valgrind-log",
          .recognise = recognise_valgrind_log,
          .survey = survey<rewrite_valgrind_log>,
          .is_filter = true,
          .output_signature = valgrind::kNamedFrame};
}

}  // namespace jitfix::text
