#include "callgrind/callgrind.h"

#include <algorithm>

#include "callgrind/rewrite.h"
#include "callgrind/write/flat_profile.h"
#include "image/code_image.h"
#include "io/line_reader.h"
#include "support/text.h"

namespace jitfix::callgrind {
namespace {

bool recognises(std::string_view head) {
  return head.starts_with("# callgrind format") || head.starts_with("events:") ||
         contains(head, "\nevents:") || contains(head, "\ncreator: callgrind");
}

Recording read_processes(Input& input, bool in_all_parts) {
  Recording recording;
  for (LineReader lines(input); lines.next();) {
    std::string_view line = lines.text();
    if (!in_all_parts && line.starts_with("events:")) break;
    if (!take_prefix(line, "pid:")) continue;
    if (const auto process = parse_process_id(trim(line))) recording.processes.insert(*process);
  }
  return recording;
}

/// Callgrind writes a file per process, but users may join them.
Recording recording_of_all_parts(Input& input) { return read_processes(input, true); }

ProfileInfo inspect(Profile& profile, const FormatOptions& /*options*/) {
  Input& input = profile.input();
  // With --separate-threads=yes, the file that has the plain name stays empty.
  return {recording_of(input), input.offset() > 0, recording_of_all_parts};
}

void convert_to_cachegrind(Job& job, Input& input) {
  const FlatProfile flat = name_and_flatten(job, input);
  if (flat.totals.empty()) {
    throw Error("{}: is empty, so there is nothing to convert", input.name());
  }
  write_cachegrind(job.destination.open({input.encoding().compression}), flat);
  job.viewer = "cg_annotate {}";
}

void emit_machine_code(Job& job, const fs::path& path,
                       const std::map<const Symbol*, const Function*>& used) {
  const image::CodeImage code = image::build_code_image(job.resolver, used);
  if (code.left_out > 0) {
    job.diagnostics.warn(
        "{} lacks the machine code of {}: their addresses were reused, or the symbol file has no "
        "code (a jitdump or ELF objects have)",
        path.string(), counted(code.left_out, "symbol"));
  }
  job.destination.add_side_file(path, code.elf);
}

void rewrite(Job& job) {
  Input& input = job.profile.input();
  if (job.options.to_cachegrind) return convert_to_cachegrind(job, input);

  const auto& elf = job.options.emit_elf;
  const std::string object =
      elf ? single_line(fs::absolute(*elf).lexically_normal().native()) : std::string(kJitObject);
  const auto used = rewrite_profile(
      job, input, object, [&]() -> Output& { return job.destination.open(input.encoding()); });
  if (elf && job.coverage.named_anything()) emit_machine_code(job, *elf, used);
  if (input.offset() == 0) {
    job.diagnostics.warn(
        "{}: is empty; with --separate-threads=yes, the profiles are the files that end in -01, "
        "-02 and so on",
        input.name());
  }
  job.viewer = "kcachegrind {}";
}

}  // namespace

Recording recording_of(Input& input) { return read_processes(input, false); }

Format format() { return {"callgrind", recognises, inspect, rewrite}; }

}  // namespace jitfix::callgrind
