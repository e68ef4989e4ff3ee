#include "symbolize/symbol.h"

#include <algorithm>

#include "support/error.h"
#include "support/limits.h"
#include "support/text.h"

namespace jitfix {

Symbol::Row Symbol::row_at(Address address) const {
  Row found{nullptr, extent};
  if (details == nullptr) return found;
  const std::vector<LineRow>& rows = details->lines;
  const auto next = std::partition_point(rows.begin(), rows.end(), [&](const LineRow& row) {
    return row.offset <= address - extent.first;
  });
  if (next != rows.end() && next->offset <= extent.last - extent.first) {
    found.extent.last = extent.first + next->offset - 1;
  }
  if (next != rows.begin()) {
    found.row = &*std::prev(next);
    found.extent.first += std::prev(next)->offset;
  }
  return found;
}

void SymbolTable::add(const Symbol& symbol) {
  if (symbols_.size() == limits::kSymbols) {
    throw Error("more symbols than the limit of {}", with_commas(limits::kSymbols));
  }
  symbols_.push_back(symbol);
}

std::string_view SymbolTable::keep(std::string_view bytes) {
  if (bytes.empty()) return {};
  auto* copy = static_cast<char*>(arena_.allocate(bytes.size(), 1));
  return {copy, bytes.copy(copy, bytes.size())};
}

const InlinedCall* SymbolTable::keep(const InlinedCall& call) {
  std::size_t depth = 0;
  for (const InlinedCall* one = &call; one != nullptr; one = one->outer) ++depth;
  if (depth > limits::kInlineDepth) {
    throw Error("{} is inlined deeper than the limit of {}", excerpt(call.callee),
                limits::kInlineDepth);
  }
  return &calls_.emplace_back(call);
}

void SymbolTable::hide_inlining() {
  for (CodeDetails& details : details_) {
    for (LineRow& row : details.lines) {
      if (row.inlined != nullptr) row.hidden = row.inlined;
      for (; row.inlined != nullptr; row.inlined = row.inlined->outer) {
        row.source = row.inlined->site;
      }
    }
  }
}

void SymbolTable::sort_lines() {
  // The last row at an offset counts, so a row that only ends the one before it goes first.
  const auto order = [](const LineRow& row) {
    return std::pair(row.offset,
                     row.source.line != 0 || !row.source.file.empty() || row.inlined != nullptr);
  };
  for (CodeDetails& details : details_) std::ranges::stable_sort(details.lines, {}, order);
}

}  // namespace jitfix
