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

/// Writes the nodes of trees, which grow from the allocator towards its callers.
class NodeWriter {
 public:
  NodeWriter(Lookup& lookup, Output& output) : lookup_(lookup), output_(output) {}

  /// Runs are compared by their peaks, since the number of snapshots varies.
  void begin_tree(bool is_peak) {
    is_past_peak_ = has_peak_;
    if (!is_peak || has_peak_) return;
    has_peak_ = true;
    lookup_.begin_stack(0);
    lookup_.coverage().own_costs().clear();
  }

  void write(const LineReader& lines) {
    std::string_view node = lines.text();
    const std::size_t depth = node.find('n');
    while (!path_.empty() && path_.back().depth >= depth) path_.pop_back();
    Ancestor own = path_.empty() ? Ancestor{} : path_.back();
    const std::string_view children = take_word(node);
    const Cost bytes = own.is_booked ? 0 : parse_decimal(take_word(node)).value_or(0);
    path_.empty() && !is_past_peak_ ? lookup_.begin_sample(bytes) : lookup_.begin_stack(bytes);
    if (is_past_peak_) lookup_.pass_running_frame();
    const auto frame = find_text_frame(lines.text());
    const auto names = frame ? names_of(*frame, lookup_) : std::vector<std::string>();
    if (names.empty()) output_.write(std::string(own.added_depth, ' ').append(lines.raw()));
    for (const std::string& name : names) {
      std::string line = std::string(own.added_depth, ' ') + with_name(lines.raw(), *frame, name);
      if (&name != &names.back()) line.replace(own.added_depth++ + depth, children.size(), "n1:");
      output_.write(line + (&name != &names.back() && lines.ending().empty() ? "\n" : ""));
    }
    path_.push_back({depth, own.added_depth, own.is_booked || lookup_.has_anonymous_frame()});
  }

 private:
  struct Ancestor {
    std::size_t depth = 0;
    std::size_t added_depth = 0;  ///< By inlined frames, for its children.
    bool is_booked = false;
  };

  Lookup& lookup_;
  Output& output_;
  std::vector<Ancestor> path_;
  bool has_peak_ = false;
  bool is_past_peak_ = false;
};

Rewritten rewrite_massif(const Job& job) {
  Lookup& lookup = job.lookup;
  lookup.coverage().set_unit("bytes");
  Input& input = job.profile.input();
  Output& output = job.destination.open(input.encoding());
  NodeWriter nodes(lookup, output);
  bool in_snapshots = false;
  Wide nodes_to_come = 0;
  LineReader lines(input);
  while (lines.next()) {
    const auto children = children_of(lines.text());
    if (in_snapshots && !children && !is_known_line(lines.text())) {
      throw lines.error("not a line of a Massif file");
    }
    in_snapshots = in_snapshots || lines.text().starts_with("snapshot=");
    if (lines.text().starts_with("heap_tree=")) nodes.begin_tree(contains(lines.text(), "peak"));
    if (children) nodes_to_come = std::max<Wide>(nodes_to_come, 1) - 1 + *children;
    children ? nodes.write(lines) : output.write(lines.raw());
  }
  if (nodes_to_come > 0) {
    throw error_at_line(input.name(), lines.number(), "a tree lacks nodes; the file is cut off");
  }
  return {"ms_print " + job.output_word()};
}

}  // namespace

Format massif_format() {
  return {.name = "massif",
          .recognise = recognise_massif,
          .survey = nothing_to_survey<rewrite_massif>,
          .output_signature = kNamedFrame};
}

}  // namespace jitfix::valgrind
