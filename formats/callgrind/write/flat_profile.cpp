#include "callgrind/write/flat_profile.h"

#include <fmt/format.h>

#include "support/text.h"

namespace jitfix::callgrind {

void add_cachegrind_lines(ChunkOutput& text, const FlatProfile::Functions& functions,
                          std::string_view line_ending) {
  // Since Valgrind 3.21, cg_annotate and cg_diff stop at a byte that is not UTF-8.
  for (const auto& [key, lines] : functions) {
    text.buffer().append(fmt::format("fl={0}{2}fn={1}{2}", printable(key.file),
                                     printable(key.function), line_ending));
    for (const auto& [line, sums] : lines) {
      text.buffer().append(fmt::format("{}{}{}", line, format_sums(sums), line_ending));
    }
  }
}

void write_cachegrind(Output& output, const FlatProfile& profile) {
  const Header& header = profile.header;
  // cg_merge of Valgrind 3.19 wants at least one description.
  output.write("desc: jitfix: converted from a Callgrind profile\n");
  for (const std::string& description : header.descriptions) {
    if (contains(description, " cache: ")) output.write(fmt::format("desc: {}\n", description));
  }
  output.write(
      fmt::format("cmd: {}\nevents:", header.command.empty() ? "???" : printable(header.command)));
  for (const std::string& event : header.layout.events) output.write(" " + event);
  output.write("\n");
  ChunkOutput text;
  add_cachegrind_lines(text, profile.functions);
  write_checked(output, text, profile.totals);
  output.write(fmt::format("summary:{}\n", format_sums(profile.totals)));
}

}  // namespace jitfix::callgrind
