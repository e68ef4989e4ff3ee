#include "cachegrind/contents.h"

#include <algorithm>

#include "callgrind/read/reader.h"

namespace jitfix::cachegrind {

using callgrind::Block;
using callgrind::Record;

bool is_unnamed_cost(const Record& record, const Block& block, const callgrind::Names& names) {
  return record.kind == Record::Kind::kCosts && names[block.identity.function].text == "???" &&
         names[record.file].text == "???";
}

bool is_summary(const Block& block, const callgrind::Layout& layout) {
  return !layout.events.empty() && block.text.starts_with("summary:");
}

Contents::Contents(Input& input) {
  callgrind::Names names;
  callgrind::Reader reader(input, names, diagnostics);
  const callgrind::Layout& layout = reader.header().layout;
  reader.read([&](const Block& block) {
    if (block.starts_part && !parts.empty() && layout.events != header.layout.events) {
      throw Error("{}: is several files with different events; give jitfix each by itself",
                  input.name());
    }
    if (block.starts_part) header = reader.header();
    if (!is_summary(block, layout) && block.self_costs.empty()) return;
    if (parts.empty() || has_summary) {
      parts.push_back(
          {callgrind::Sums(layout.events.size()), callgrind::Sums(layout.events.size())});
    }
    has_summary = is_summary(block, layout);
    has_only_lines = has_only_lines && layout.columns == 1 && layout.line_column;
    auto& [unnamed, total] = parts.back();
    for (std::size_t event = 0; event < block.self_costs.size(); ++event) {
      total[event] += block.self_costs[event];
    }
    for (const Record& record : block.records) {
      // One that counts from the line before would move when that is taken out.
      if (record.kind == Record::Kind::kCosts && !is_digit(record.text.front())) {
        has_only_lines = false;
      }
      if (is_unnamed_cost(record, block, names)) {
        callgrind::add_cost_lines(record.text, layout.columns, unnamed);
      }
    }
  });
  header = reader.header();
  if (layout.events.empty()) throw Error("{}: is empty", input.name());
  input.rewind();
}

bool Contents::can_be_split() const {
  callgrind::Sums unnamed;
  for (const Part& part : parts) {
    unnamed.insert(unnamed.end(), part.unnamed.begin(), part.unnamed.end());
  }
  // The costs of cg_diff's output are differences. No run has the proportions of those.
  if (std::ranges::any_of(unnamed, callgrind::is_negative)) return false;
  for (const std::string& description : header.descriptions) {
    if (description.starts_with("Files compared:") || description.starts_with(kMark)) return false;
  }
  return std::ranges::any_of(unnamed, [](Wide sum) { return sum != 0; });
}

}  // namespace jitfix::cachegrind
