#include "symbols/stray_moves.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace jitfix::symbols {

std::vector<StrayMove> adopt_stray_moves(std::span<const StrayMove> moves, SymbolTable& table) {
  std::unordered_map<Address, std::vector<const Symbol*>> by_start;
  for (const StrayMove& move : moves) by_start[move.from];
  for (auto symbol = table.begin(); !moves.empty() && symbol != table.end(); ++symbol) {
    if (const auto found = by_start.find(symbol->extent.first); found != by_start.end()) {
      found->second.push_back(&*symbol);
    }
  }
  std::vector<StrayMove> unknown;
  for (const StrayMove& move : moves) {
    const Nanoseconds opened = table.files()[move.moved.file].opened_at.last;
    std::map<std::uint32_t, const Symbol*> latest_by_file;
    for (const Symbol* symbol : by_start[move.from]) {
      if (symbol->file != move.moved.file && symbol->loaded <= opened) {
        latest_by_file[symbol->file] = symbol;
      }
    }
    const Symbol* original = latest_by_file.empty() ? nullptr : latest_by_file.begin()->second;
    const auto agrees = [&](const auto& one) {
      return one.second->name == original->name &&
             one.second->extent.last - move.from ==
                 move.moved.extent.last - move.moved.extent.first;
    };
    if (original == nullptr || !std::ranges::all_of(latest_by_file, agrees)) {
      unknown.push_back(move);
      continue;
    }
    Symbol moved = move.moved;
    moved.name = original->name;
    moved.details = original->details;
    table.add(moved);
  }
  return unknown;
}

}  // namespace jitfix::symbols
