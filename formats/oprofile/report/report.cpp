#include "oprofile/report/report.h"

#include "io/line_reader.h"
#include "support/text.h"

namespace jitfix::oprofile {

Error report_lacks_addresses(std::string_view file, std::string_view options) {
  return Error(
      "{}: this report holds no addresses to look up. Give jitfix the oprofile_data directory "
      "itself, or the output of 'opreport {}' with its header; add '--root EMPTY_DIRECTORY' if JIT "
      "code was booked to ld.so",
      file, options);
}

void mention_root_option(std::string_view loader, Diagnostics& diagnostics) {
  if (!base_name(loader).starts_with("ld-2.")) return;
  diagnostics.warn(
      "opreport leaves out JIT samples that were booked to {}; to get them, give jitfix the "
      "oprofile_data directory, or make the report with '--root EMPTY_DIRECTORY'",
      base_name(loader));
}

Recording recording_in_report(Input& input) {
  constexpr std::string_view kMark = " (tgid:";
  Recording recording;
  for (LineReader lines(input); lines.next();) {
    const std::size_t mark = lines.text().find(kMark);
    if (mark == std::string_view::npos || contains(lines.text(), "[vdso]")) continue;
    std::string_view rest = lines.text().substr(mark + kMark.size());
    if (const auto process = parse_process_id(take_word(rest))) {
      recording.processes.insert(*process);
    }
  }
  return recording;
}

}  // namespace jitfix::oprofile
