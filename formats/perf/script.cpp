#include <fmt/format.h>

#include <map>

#include "io/line_reader.h"
#include "io/splicer.h"
#include "perf/perf.h"
#include "perf/script_line.h"
#include "perf/script_recording.h"
#include "support/log_line.h"
#include "support/re2.h"
#include "support/text.h"

namespace jitfix::perf {
namespace {

constexpr std::string_view kInlined = " (inlined)";
constexpr Address kKernelSpace = Address{1} << 63;

Likeness recognise_script(std::string_view head) {
  const RE2 header(R"( \d+\.\d{6,9}: |^# captured on)", RE2::Latin1);
  while (!head.empty()) {
    const std::string_view line = undecorated(take_line(head));
    // perf pads a frame's address, which tells it from an instruction such as `add`.
    constexpr std::size_t kFrameColumns = 13;
    std::string_view rest = line;
    // A folded stack's count may be as long as an address.
    if (contains(take_word(rest), ";") && parse_decimal(line.substr(line.rfind(' ') + 1))) continue;
    const bool is_padded = !is_frame_line(line) || (line.size() - rest.size() >= kFrameColumns);
    if (matches_part(line, header) || (is_padded && has_instruction_address(line))) {
      return Likeness::kShape;
    }
  }
  return Likeness::kNone;
}

/// Whether perf was asked for `+0x10` after names. It is the default, so no evidence means yes.
bool shows_offsets(Input& input) {
  constexpr std::size_t kEvidence = 1 << 16;
  input.fill_to(kEvidence);
  const std::string_view head = input.window().substr(0, kEvidence);
  const RE2 named(R"((?m)(^\t *|  )[0-9a-f]{3,} [A-Za-z_][^\n]*[^:\s]\r?\n)", RE2::Latin1);
  return contains(head, "+0x") || !matches_part(head, named);
}

bool shows_source_lines(Input& input) {
  for (std::string_view head = input.window(); !head.empty();) {
    if (kind_of_source_line(undecorated(take_line(head))) != SourceLineKind::kNone) return true;
  }
  return false;
}

std::string source_line(const SourceLine& source) {
  return source.line == 0 ? "  ??:0"
                          : fmt::format("  {}:{}", printable(base_name(source.file)), source.line);
}

class ScriptRewriter {
 public:
  ScriptRewriter(const Job& job, Input& input)
      : job_(job),
        shows_offsets_(shows_offsets(input)),
        shows_source_lines_(shows_source_lines(input)),
        lines_(input),
        output_(job.destination.open(input.encoding())) {}

  void run() {
    while (lines_.next()) {
      const std::string_view line = undecorated(lines_.text());
      write_held_header(is_frame_line(line));
      write_line(line);
      // The next frame has the same address, and is no caller.
      if (line.ends_with(kInlined)) in_user_space_ = was_in_user_space_;
      if (is_frame_line(line) || line.ends_with(kInlined)) {
        follows_inlined_ = line.ends_with(kInlined);
      }
    }
    write_held_header(false);
  }

 private:
  struct Role {
    bool is_return_address = false;
    bool is_in_call_graph = false;
  };

  void write_line(std::string_view line) {
    const SourceLine source = std::exchange(last_source_, {});
    if (is_frame_line(line)) return write_frame(line);
    if (is_sample_header(line)) return read_header(line);
    if (source.line != 0 && kind_of_source_line(line) == SourceLineKind::kUnknown) {
      Splicer named(output_, lines_.raw());
      named.replace(line, source_line(source));
      return named.finish();
    }
    if (trim(line).empty() && depth_ > 0) use_header({});
    output_.write(lines_.raw());
  }

  void use_header(const SampleHeader& header) {
    header_ = header;
    depth_ = 0;
    lookup_.begin_stack(1);
    in_user_space_ = is_unwind_broken_ = false;
  }

  void read_header(std::string_view line) {
    use_header(parse_header(line));
    if (!contains(line, "PERF_RECORD_")) {
      lookup_.begin_sample(1);
      lookup_.coverage().own_costs().weigh_samples(header_.unit, header_.period);
      held_header_ = lines_.raw();
      return;
    }
    if (auto event = parse_mmap_event(line); event && is_memory_file(event->mapping.object)) {
      memory_files_[event->process].add(event->mapping);
    }
    output_.write(lines_.raw());
  }

  /// A header that frames follow has no address but the data's, of `-F +addr`.
  void write_held_header(bool has_frames) {
    if (held_header_.empty()) return;
    has_frames ? output_.write(held_header_) : write(held_header_, {});
    held_header_.clear();
  }

  void write_frame(std::string_view line) {
    // The first frame below the kernel's is where the program was interrupted, not a caller.
    const Role role{in_user_space_, true};
    if (depth_++ > 0 && !follows_inlined_) lookup_.pass_running_frame();
    was_in_user_space_ = in_user_space_;
    std::string_view rest = line;
    in_user_space_ = in_user_space_ || parse_hex(take_word(rest)) < kKernelSpace;
    write(lines_.raw(), role);
  }

  void write(std::string_view raw, const Role& role) {
    constexpr std::string_view kBranch = " => ";
    std::string_view rest = raw;
    const std::string_view line = undecorated(take_line(rest));
    const std::size_t branch = role.is_in_call_graph ? std::string_view::npos : line.find(kBranch);
    const bool is_branch = branch != std::string_view::npos &&
                           has_instruction_address(line.substr(branch + kBranch.size() - 1));
    Splicer named(output_, raw);
    name(is_branch ? line.substr(0, branch) : line, role, named);
    if (is_branch) {
      lookup_.begin_stack(0);
      name(line.substr(branch + kBranch.size() - 1), role, named);
    }
    named.finish();
  }

  void name(std::string_view place, const Role& role, Splicer& named) {
    const auto frame = parse_unnamed_frame(place);
    const auto address = frame ? address_of(*frame, role) : std::nullopt;
    if (!address) return;
    Query query = query_of(header_, *frame);
    query.address = *address;
    query.is_return_address = role.is_return_address;
    const Answer answer = lookup_.name_frame(query);
    if (!answer && frame->object == kUnknownFrame) is_unwind_broken_ = true;
    if (!answer) return;
    const bool has_offset =
        frame->placeholder == kUnknownFrame ? shows_offsets_ : contains(frame->placeholder, "+0x");
    const auto spell = [&](const Function& function) {
      return (frame->placeholder.empty() ? " " : "") + function.printable_name() +
             (has_offset ? fmt::format("+{:#x}", *address - answer.code.first) : "");
    };
    last_source_ = role.is_in_call_graph ? answer.frames.back().source : answer.source();
    if (role.is_in_call_graph && !follows_inlined_) {
      const std::string_view before =
          lines_.raw().substr(0, offset_in(lines_.raw(), frame->placeholder));
      const std::string_view prefix = before.substr(0, offset_in(before, place));
      const std::string_view ending = lines_.ending().empty() ? "\n" : lines_.ending();
      for (const auto& [function, source, declared] :
           answer.frames.first(answer.frames.size() - 1)) {
        const std::string position =
            shows_source_lines_ ? fmt::format("{}{}{}", ending, prefix, source_line(source)) : "";
        output_.write(
            fmt::format("{}{}{}{}{}", before, spell(*function), position, kInlined, ending));
      }
    }
    named.replace(frame->placeholder, spell(*answer.function));
  }

  /// Nothing for a frame that cannot be JIT code, or whose address cannot be known.
  std::optional<Address> address_of(const UnnamedFrame& frame, const Role& role) {
    if (frame.address >= kKernelSpace) return std::nullopt;
    if (!frame.object || is_anonymous_memory(*frame.object)) return frame.address;
    // After one frame that is nowhere, the others that lie in no mapping are garbage too.
    if (*frame.object == kUnknownFrame) {
      return is_unwind_broken_ ? std::nullopt : std::optional(frame.address);
    }
    lookup_.coverage().add_object(*frame.object);
    const auto base = base_of(*frame.object, frame.address);
    if (!base && !is_memory_file(*frame.object)) return std::nullopt;
    if (!role.is_in_call_graph || is_address(frame.address, base)) return frame.address;
    if (base) return *base + frame.address;
    lookup_.add_unplaced_frame(*frame.object);
    return std::nullopt;
  }

  /// Whether a frame in a file has an address, as it has after perf 6.3, and not an offset.
  bool is_address(std::uint64_t value, std::optional<Address> base) const {
    constexpr Address kLowestMapping = 1 << 28;
    constexpr Address kHighMappings = Address{1} << 44;
    if (value >= kHighMappings) return true;
    return base ? value >= *base && !job_.lookup.map().covers(*base + value)
                : value >= kLowestMapping && job_.lookup.map().covers(value);
  }

  std::optional<Address> base_of(std::string_view object, std::uint64_t offset) const {
    if (const auto base = job_.options.load_addresses.base(object, offset)) return base;
    auto found = memory_files_.find(header_.process.value_or(header_.thread.value_or(0)));
    if (!header_.process && memory_files_.size() == 1) found = memory_files_.begin();
    return found != memory_files_.end() ? found->second.base(object, offset) : std::nullopt;
  }

  const Job& job_;
  bool shows_offsets_;
  bool shows_source_lines_;
  LineReader lines_;
  Output& output_;
  std::map<ProcessId, LoadAddresses> memory_files_;

  Lookup& lookup_ = job_.lookup;
  SampleHeader header_;
  std::string held_header_;
  std::size_t depth_ = 0;
  bool in_user_space_ = false;
  bool was_in_user_space_ = false;
  bool follows_inlined_ = false;
  bool is_unwind_broken_ = false;
  SourceLine last_source_;
};

Rewritten rewrite_script(const Job& job) {
  ScriptRewriter(job, job.profile.input()).run();
  return {fmt::format("stackcollapse-perf.pl {} | flamegraph.pl > flame.svg", job.output_word())};
}

Survey survey_script(Profile& profile, const SurveyOptions& /*options*/) {
  return {rewrite_script, recording_in_script(profile.input())};
}

}  // namespace

Format script_format() {
  Format format{"perf-script", recognise_script, survey_script, {.maps = true}};
  format.advice.one_clock =
      "record with 'perf record -k mono', and print with 'perf script --header --ns'";
  format.advice.reuse =
      "record with 'perf record -k mono' and a symbol file that has times, such as a jitdump";
  format.output_signature = R"(\s(?P<address>[0-9a-f]{5,16}) [^\[(\s])";
  return format;
}

}  // namespace jitfix::perf
