#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "io/line_reader.h"
#include "io/splicer.h"
#include "perf/perf.h"
#include "perf/script_line.h"
#include "support/text.h"
#include "symbolize/stack_walk.h"

namespace jitfix::perf {
namespace {

constexpr Address kKernelSpace = Address{1} << 63;

Likeness recognise_script(std::string_view head) {
  const RE2 sample(R"((?m)^[^\n]* \d+\.\d{6,9}: )"     // a time stamp
                   R"(|^\t *[0-9a-f]+( [^\n]*)?\r?$)"  // a frame
                   R"(|^# captured on)",
                   RE2::Latin1);
  if (RE2::PartialMatch(head, sample)) return Likeness::kShape;
  while (!head.empty()) {
    const std::string_view line = take_line(head);
    if (!is_frame_line(line) && has_instruction_address(line)) return Likeness::kShape;
  }
  return Likeness::kNone;
}

/// `#` begins a comment, and `|` a line of `-F +srccode`.
bool is_sample_header(std::string_view line) {
  return !is_frame_line(line) && !trim(line).empty() && !line.starts_with('#') &&
         !line.starts_with('|') && kind_of_source_line(line) == SourceLineKind::kNone;
}

/// Whether perf was asked for `+0x10` after names. It is the default, so no evidence means yes.
bool shows_offsets(Input& input) {
  constexpr std::size_t kEvidence = 1 << 16;
  input.fill_to(kEvidence);
  const std::string_view head = input.window().substr(0, kEvidence);
  const RE2 named(R"((?m)(^\t *|  )[0-9a-f]{3,} [A-Za-z_][^\n]*[^:\s]\r?\n)", RE2::Latin1);
  return contains(head, "+0x") || !RE2::PartialMatch(head, named);
}

class ScriptRewriter {
 public:
  ScriptRewriter(const Job& job, Input& input)
      : job_(job),
        shows_offsets_(shows_offsets(input)),
        lines_(input),
        output_(job.destination.open(input.encoding())) {}

  Coverage run() {
    while (lines_.next()) {
      write_held_header(is_frame_line(lines_.text()));
      write_line(lines_.text());
    }
    write_held_header(false);
    return std::move(coverage_);
  }

 private:
  struct Role {
    bool is_return_address = false;
    bool has_file_offset = false;
  };

  void write_line(std::string_view line) {
    const SourceLine source = std::exchange(last_source_, {});
    if (is_frame_line(line)) return write_frame(line);
    if (is_sample_header(line)) return read_header(line);
    if (!source.file.empty() && kind_of_source_line(line) == SourceLineKind::kUnknown) {
      return output_.write(fmt::format("  {}:{}{}", printable(base_name(source.file)), source.line,
                                       lines_.ending()));
    }
    if (trim(line).empty() && depth_ > 0) begin_sample({});
    output_.write(lines_.raw());
  }

  void begin_sample(const SampleHeader& header) {
    header_ = header;
    depth_ = 0;
    walk_ = {job_.resolver, coverage_, 1};
    in_user_space_ = false;
  }

  void read_header(std::string_view line) {
    begin_sample(parse_header(line));
    if (!contains(line, "PERF_RECORD_")) {
      held_header_ = lines_.raw();
      return;
    }
    if (auto event = parse_mmap_event(line); event && is_memory_file(event->mapping.object)) {
      memory_files_[event->process].add(std::move(event->mapping));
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
    if (depth_++ > 0) walk_.leave_leaf();
    std::string_view rest = line;
    in_user_space_ = in_user_space_ || parse_hex(take_word(rest)) < kKernelSpace;
    write(lines_.raw(), role);
  }

  void write(std::string_view raw, const Role& role) {
    std::string_view rest = raw;
    const auto frame = parse_unnamed_frame(take_line(rest));
    const auto address = frame ? address_of(*frame, role) : std::nullopt;
    if (!address) return output_.write(raw);

    const Query query{*address, process_of(*frame), When::at(header_.time), std::nullopt,
                      role.is_return_address};
    const Answer answer = walk_.name(query, memory_of(frame->object.value_or("")));
    if (!answer) return output_.write(raw);
    last_source_ = answer.source();
    write_named(raw, *frame, answer, *address);
  }

  void write_named(std::string_view raw, const UnnamedFrame& frame, const Answer& answer,
                   Address address) {
    const bool has_symbol_field = !frame.placeholder.empty();
    std::string name = (has_symbol_field ? "" : " ") + answer.function->printable_name;
    if (has_symbol_field && shows_offsets_) {
      name += fmt::format("+{:#x}", address - answer.code.first);
    }
    Splicer line(output_, raw);
    line.replace(frame.placeholder, name);
    line.finish();
  }

  /// Nothing for a frame that cannot be JIT code, or whose address cannot be known.
  std::optional<Address> address_of(const UnnamedFrame& frame, const Role& role) {
    if (frame.address >= kKernelSpace) return std::nullopt;
    if (!frame.object || is_anonymous_memory(*frame.object)) return frame.address;
    // Outside every mapping, a caller is garbage from a broken unwind.
    if (*frame.object == "[unknown]") {
      return role.is_return_address ? std::nullopt : std::optional(frame.address);
    }
    coverage_.add_object(*frame.object);
    const auto base = base_of(*frame.object, frame.address);
    if (!role.has_file_offset) {
      return base || is_memory_file(*frame.object) ? std::optional(frame.address) : std::nullopt;
    }
    if (base) return *base + frame.address;
    if (is_memory_file(*frame.object)) walk_.add_unplaced(*frame.object);
    return std::nullopt;
  }

  std::optional<Address> base_of(std::string_view object, std::uint64_t offset) const {
    if (const auto base = job_.options.load_addresses.base(object, offset)) return base;
    auto found = memory_files_.find(header_.process.value_or(header_.thread.value_or(0)));
    if (!header_.process && memory_files_.size() == 1) found = memory_files_.begin();
    return found != memory_files_.end() ? found->second.base(object, offset) : std::nullopt;
  }

  std::optional<ProcessId> process_of(const UnnamedFrame& frame) const {
    if (const auto process = process_of_object(frame.object.value_or(""))) return process;
    if (header_.process) return header_.process;
    // A main thread has its process's id.
    const bool is_main = header_.thread && job_.resolver.processes().has_symbols(*header_.thread);
    return is_main ? header_.thread : std::nullopt;
  }

  const Job& job_;
  bool shows_offsets_;
  LineReader lines_;
  Output& output_;
  std::map<ProcessId, LoadAddresses> memory_files_;

  Coverage coverage_;
  SampleHeader header_;
  StackWalk walk_{job_.resolver, coverage_, 1};
  std::string held_header_;
  std::size_t depth_ = 0;
  bool in_user_space_ = false;
  SourceLine last_source_;
};

Rewritten rewrite_script(const Job& job) {
  Coverage coverage = ScriptRewriter(job, job.profile.input()).run();
  return {std::move(coverage),
          fmt::format("stackcollapse-perf.pl {} | flamegraph.pl > flame.svg", job.output_word())};
}

ProfileInfo inspect_script(Profile& profile, const FormatOptions& /*options*/) {
  Recording recording;
  SampleHeader header;
  std::set<ProcessId> threads;
  for (LineReader lines(profile.input()); lines.next();) {
    const std::string_view line = lines.text();
    if (is_sample_header(line)) header = parse_header(line);
    // perf makes up events at time 0 for what was there before it started.
    if (header.time > 0) recording.sample_times.include(*header.time);
    if (header.process) recording.processes.insert(*header.process);
    if (header.thread && threads.size() < 2) threads.insert(*header.thread);
    const std::size_t map = line.rfind("/perf-");
    if (map == std::string_view::npos) continue;
    std::string_view object = line.substr(map);
    if (const auto process = process_of_object(take_until(object, ')'))) {
      recording.processes.insert(*process);
    }
  }
  if (recording.processes.empty() && threads.size() == 1) recording.processes = threads;
  return {rewrite_script, recording};
}

}  // namespace

Format script_format() { return {"perf-script", recognise_script, inspect_script}; }

}  // namespace jitfix::perf
