#include "core/text.h"
#include "io/line_reader.h"
#include "valgrind/frame.h"
#include "valgrind/valgrind.h"

namespace jitfix::valgrind {
namespace {

bool recognises(std::string_view head) {
  return contains(head, "\ncmd:") && contains(head, "\ntime_unit:");
}

/// `nCHILDREN: BYTES text`, indented by its depth.
bool is_tree_node(std::string_view line) {
  std::string_view children = take_word(line);
  return take_prefix(children, "n") && children.ends_with(':') &&
         parse_decimal(take_until(children, ':')) && parse_decimal(take_word(line));
}

bool is_known_line(std::string_view line) {
  const std::string_view word = take_word(line);
  return word.empty() || word.starts_with('#') || contains(word, "=") || word == "desc:" ||
         word == "cmd:" || word == "time_unit:";
}

void rewrite(Job& job) {
  Input& input = job.profile.input();
  Output& output = job.destination.open(input.encoding());
  bool in_snapshots = false;
  for (LineReader lines(input); lines.next();) {
    const bool is_node = is_tree_node(lines.text());
    if (in_snapshots && !is_node && !is_known_line(lines.text())) {
      throw lines.error("not a line of a Massif file");
    }
    in_snapshots = in_snapshots || lines.text().starts_with("snapshot=");
    const auto frame = is_node ? find_text_frame(lines.text()) : std::nullopt;
    write_line(job, lines, frame, std::nullopt, output);
  }
  job.viewer = "ms_print {}";
}

}  // namespace

Format massif_format() { return {"massif", recognises, nullptr, rewrite}; }

}  // namespace jitfix::valgrind
