#include "core/symbol.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"

namespace jitfix {

SymbolId SymbolTable::add(Symbol symbol) {
  if (symbols_.size() == limits::kSymbols) {
    throw Error("more symbols than the limit of {}", with_commas(limits::kSymbols));
  }
  symbol.name = keep(symbol.name);
  symbols_.push_back(symbol);
  return size() - 1;
}

std::string_view SymbolTable::keep(std::string_view bytes) {
  if (bytes.empty()) return {};
  auto* copy = static_cast<char*>(arena_.allocate(bytes.size(), 1));
  return {copy, bytes.copy(copy, bytes.size())};
}

const CodeDetails* SymbolTable::keep(CodeDetails details) {
  if (details.lines.empty() && details.bytes.empty()) return nullptr;
  std::stable_sort(details.lines.begin(), details.lines.end(),
                   [](const LineRow& a, const LineRow& b) { return a.offset < b.offset; });
  return &details_.emplace_back(std::move(details));
}

}  // namespace jitfix
