#include "io/line_reader.h"
#include "support/text.h"
#include "valgrind/frame.h"
#include "valgrind/valgrind.h"

namespace jitfix::valgrind {
namespace {

Likeness recognise_massif(std::string_view head) {
  return likeness_if(contains(head, "\ncmd:") && contains(head, "\ntime_unit:"),
                     Likeness::kStructure);
}

/// A node of a tree is `nCHILDREN: BYTES text`, indented by its depth. Nothing for other lines.
std::optional<std::uint64_t> children_of(std::string_view line) {
  std::string_view children = take_word(line);
  if (!take_prefix(children, "n") || !children.ends_with(':') || !parse_decimal(take_word(line))) {
    return std::nullopt;
  }
  return parse_decimal(take_until(children, ':'));
}

bool is_known_line(std::string_view line) {
  const std::string_view word = take_word(line);
  return word.empty() || word.starts_with('#') || contains(word, "=") || word == "desc:" ||
         word == "cmd:" || word == "time_unit:";
}

Rewritten rewrite_massif(const Job& job) {
  FrameNamer namer(job.resolver, "bytes");
  Input& input = job.profile.input();
  Output& output = job.destination.open(input.encoding());
  bool in_snapshots = false;
  Wide nodes_to_come = 0;
  std::size_t booked_depth =
      std::string_view::npos;  // Of the node that has the current one's bytes.
  LineReader lines(input);
  while (lines.next()) {
    const auto children = children_of(lines.text());
    if (in_snapshots && !children && !is_known_line(lines.text())) {
      throw lines.error("not a line of a Massif file");
    }
    in_snapshots = in_snapshots || lines.text().starts_with("snapshot=");
    if (children) nodes_to_come = std::max<Wide>(nodes_to_come, 1) - 1 + *children;
    if (!children) {
      output.write(lines.raw());
      continue;
    }
    std::string_view node = lines.text();
    const std::size_t depth = node.find('n');
    take_word(node);
    const bool is_caller = depth > booked_depth;
    namer.begin_stack(is_caller ? 0 : parse_decimal(take_word(node)).value_or(0));
    namer.write_line(lines, find_text_frame(lines.text()), std::nullopt, output);
    if (!is_caller) booked_depth = namer.is_booked() ? depth : std::string_view::npos;
  }
  if (nodes_to_come > 0) {
    throw error_at_line(input.name(), lines.number(), "a tree lacks nodes; the file is cut off");
  }
  return {namer.coverage(), "ms_print " + job.output_word()};
}

}  // namespace

Format massif_format() { return {"massif", recognise_massif, nothing_to_inspect<rewrite_massif>}; }

}  // namespace jitfix::valgrind
