#include "callgrind/callgrind.h"

#include <algorithm>

#include "callgrind/flatten.h"
#include "callgrind/rewrite.h"
#include "io/line_reader.h"
#include "support/text.h"

namespace jitfix::callgrind {
namespace {

Likeness recognise(std::string_view head) {
  if (head.substr(std::min(head.find_first_not_of('\n'), head.size()))
          .starts_with("# callgrind format")) {
    return Likeness::kSignature;
  }
  return likeness_if(head.starts_with("events:") || contains(head, "\nevents:") ||
                         contains(head, "\ncreator: callgrind"),
                     Likeness::kKeyword);
}

Recording read_processes(Input& input, bool in_all_parts) {
  Recording recording;
  for (LineReader lines(input); lines.next();) {
    std::string_view line = lines.text();
    if (line.starts_with("desc:") && contains(line, "jitfix mark ")) {
      recording.sample_times = Extent::everything();
      recording.clock = Recording::Clock::kMonotonic;
    }
    if (!in_all_parts && line.starts_with("events:")) break;
    if (!take_prefix(line, "pid:")) continue;
    if (const auto process = parse_process_id(trim(line))) recording.processes.insert(*process);
  }
  return recording;
}

/// Callgrind writes a file per process, but users may join them.
Recording recording_of_all_parts(Input& input) { return read_processes(input, true); }

Rewritten convert_to_cachegrind(const Job& job, Input& input) {
  const FlatProfile flat = name_and_flatten(job, input);
  if (flat.totals.empty()) {
    throw Error("{}: is empty, so there is nothing to convert", input.name());
  }
  write_cachegrind(job.destination.open({input.encoding().compression}), flat);
  return {flat.coverage, "cg_annotate " + job.output_word()};
}

void emit_machine_code(const Job& job, const fs::path& path, const image::ImageBuilder& used) {
  const image::Image code = used.build_code(job.resolver);
  if (code.left_out > 0) {
    job.diagnostics.warn(
        "{} lacks the machine code of {}: their addresses were reused, or the symbol file has no "
        "code (a jitdump or ELF objects have)",
        path.string(), counted(code.left_out, "symbol"));
  }
  job.add_elf_file(path, code.bytes);
}

Rewritten rewrite(const Job& job) {
  Input& input = job.profile.input();
  if (!job.options.to.empty()) return convert_to_cachegrind(job, input);

  const auto& elf = job.options.emit_elf;
  const std::string object =
      elf ? single_line(fs::absolute(*elf).lexically_normal().native()) : std::string(kJitObject);
  Named named = rewrite_profile(job, input, object);
  if (job.options.inlines_as_functions && !named.coverage.hottest_inlined(1).empty()) {
    job.diagnostics.note(
        "how often an inlined function was called is unknown; its calls have the count 1");
  }
  if (elf && named.coverage.named_anything()) emit_machine_code(job, *elf, named.symbols);
  if (input.offset() == 0) {
    job.diagnostics.warn(
        "{}: is empty; with --separate-threads=yes, the profiles are the files that end in -01, "
        "-02 and so on",
        input.name());
  }
  return {std::move(named.coverage), "kcachegrind " + job.output_word(), false, named.obstacle};
}

ProfileInfo inspect(Profile& profile, const FormatOptions& /*options*/) {
  Input& input = profile.input();
  // With --separate-threads=yes, the file that has the plain name stays empty.
  return {rewrite, recording_of(input), input.offset() > 0, recording_of_all_parts};
}

}  // namespace

Recording recording_of(Input& input) { return read_processes(input, false); }

Format format() {
  Format result{"callgrind",
                recognise,
                inspect,
                {.emit_elf = true, .to = "cachegrind", .merge_parts = true},
                {.reuse = "record with 'jitfix record', which ends a part before each reuse",
                 .exact_addresses = "record with --dump-instr=yes --collect-jumps=yes"}};
  result.output_signature = R"(\nc?ob=(\(\d+\) )?\[jit\]\r?\n)";
  return result;
}

}  // namespace jitfix::callgrind
