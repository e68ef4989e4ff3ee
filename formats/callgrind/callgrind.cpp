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

Rewritten convert_to_cachegrind(const Job& job, KeptBetweenPasses& kept) {
  Input& input = job.profile.input();
  const FlatProfile flat = name_and_flatten(job, input, kept);
  if (flat.totals.empty()) {
    throw Error("{}: is empty, so there is nothing to convert", input.name());
  }
  write_cachegrind(job.destination.open({input.encoding().compression}), flat);
  return {"cg_annotate " + job.output_word()};
}

void emit_machine_code(const Job& job, const fs::path& path, const image::ImageBuilder& used) {
  const image::Image code = used.build_code(job.lookup);
  if (code.left_out > 0) {
    job.diagnostics.warn(
        "{} lacks the machine code of {}: their addresses were reused, or the symbol file has no "
        "code (a jitdump or ELF objects have)",
        path.string(), counted(code.left_out, "symbol"));
  }
  job.add_elf_file(path, code.bytes);
}

Rewritten rewrite(const Job& job, KeptBetweenPasses& kept) {
  Input& input = job.profile.input();
  const auto& elf = job.options.emit_elf;
  const std::string object =
      elf ? single_line(fs::absolute(*elf).lexically_normal().native()) : std::string(kJitObject);
  const Named named = rewrite_profile(job, kept, object);
  const Coverage& coverage = job.lookup.coverage();
  if (job.options.inlines_as_functions && !coverage.hottest_inlined(1).empty()) {
    job.diagnostics.note(
        "how often an inlined function was called is unknown; its calls have the count 1");
  }
  if (elf && coverage.named_anything()) emit_machine_code(job, *elf, named.symbols);
  if (input.offset() == 0) {
    job.diagnostics.warn(
        "{}: is empty; with --separate-threads=yes, the profiles are the files that end in -01, "
        "-02 and so on",
        input.name());
  }
  return {"kcachegrind " + job.output_word(), false, named.obstacle};
}

Survey survey(Profile& profile, const SurveyOptions& options) {
  const auto pass = options.format.to.empty() ? rewrite : convert_to_cachegrind;
  // With --separate-threads=yes, the file that has the plain name stays empty.
  return {retry_if_misclassified(pass), recording_of(profile.input(), options.given_symbols),
          profile.input().offset() > 0};
}

}  // namespace

Recording recording_of(Input& input, const SymbolMap* given_symbols) {
  // The times of marks are on this clock, and a part without marks has no time.
  Recording recording{.sample_times = Extent::everything(), .clock = Recording::Clock::kMonotonic};
  const auto is_known = [&](const auto& owner) {
    return owner.first.second == 0 || recording.processes.contains(owner.first.second);
  };
  for (LineReader lines(input); lines.next();) {
    std::string_view line = lines.text();
    if (given_symbols != nullptr && line.starts_with("events:")) {
      if (std::ranges::all_of(std::exchange(given_symbols, nullptr)->owners(), is_known)) break;
    }
    if (!take_prefix(line, "pid:")) continue;
    if (const auto process = parse_process_id(trim(line))) recording.processes.insert(*process);
  }
  return recording;
}

Format format() {
  Format result{
      "callgrind",
      recognise,
      survey,
      {.emit_elf = true,
       .to = "cachegrind",
       .merge_parts = true,
       .inlines_as_functions = true,
       .maps = true},
      {.reuse = "record with 'jitfix record', which keeps old and new code at one address apart",
       .exact_addresses = "record with --dump-instr=yes --collect-jumps=yes"}};
  result.output_signature =
      R"(\nc?ob=(?:\(\d+\) )?(?:\[jit\]|/.*\n(?:c?f[il]=.*\n)?c?fn=(?:\(\d+\) )?(?P<name>.+?))\r?\n)";
  return result;
}

}  // namespace jitfix::callgrind
