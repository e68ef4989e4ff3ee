#include "symbols/v8_line_check.h"

#include <algorithm>
#include <span>

#include "support/text.h"
#include "symbols/symbol_sink.h"
#include "symbols/v8_name.h"

namespace jitfix::symbols {
namespace {

/// V8 inlines at most 460 bytes of bytecode.
constexpr std::uint32_t kMostInlinedLines = 100;

bool has_several_files(const std::vector<LineRow>& rows) {
  return std::ranges::any_of(
      rows, [&](const LineRow& row) { return row.source.file != rows.front().source.file; });
}

/// The last row too, since no row after it would show a change.
void blank_rows_before_changes(std::vector<LineRow>& rows) {
  for (std::size_t index = 0; index + 1 < rows.size(); ++index) {
    if (rows[index].source.file != rows[index + 1].source.file) rows[index].source = {};
  }
  rows.back().source = {};
}

}  // namespace

void V8LineCheck::add_function(std::string_view name) {
  const std::string_view mark = tier_prefix_of(name);
  if (mark.empty()) return;
  has_baseline_code_ = has_baseline_code_ || mark == "^";
  names_inlined_files_ = names_inlined_files_ || mark.size() > 1;
  const SourceLine source = rules_.location_in(name);
  files_by_first_line_[source.line].insert(path_of_url(source.file));
}

void V8LineCheck::add_table(std::string_view function, std::vector<LineRow>& rows) {
  if (rows.empty() || tier_prefix_of(function).find_first_of("+*") == std::string_view::npos) {
    return;
  }
  names_inlined_files_ = names_inlined_files_ || has_several_files(rows);
  optimised_.push_back(&rows);
}

void V8LineCheck::blank_doubtful_rows() {
  for (std::vector<LineRow>* rows : optimised_) {
    if (has_several_files(*rows)) blank_rows_before_changes(*rows);
    if (names_inlined_files_) continue;
    // The first row is the function's own beginning.
    for (LineRow& row : std::span(*rows).subspan(1)) {
      if (!has_baseline_code_ || could_be_elsewhere(row.source)) row.source = {};
    }
  }
}

bool V8LineCheck::could_be_elsewhere(const SourceLine& source) const {
  const auto end = files_by_first_line_.upper_bound(source.line);
  auto first =
      files_by_first_line_.upper_bound(source.line - std::min(source.line, kMostInlinedLines));
  return std::any_of(first, end, [&](const auto& line) {
    return line.second.size() > 1 || !line.second.contains(source.file);
  });
}

}  // namespace jitfix::symbols
