#include <algorithm>
#include <list>
#include <map>
#include <tuple>
#include <vector>

#include "support/text.h"
#include "symbols/load.h"

namespace jitfix::symbols {
namespace {

std::string_view first_word(std::string_view name) { return name.substr(0, name.find(' ')); }

/// Only the log knows the file that a script names in a `sourceURL` comment.
void take_source(Symbol& dumped, const Symbol& logged, SymbolTable& table) {
  if (logged.details == nullptr) return;
  if (contains(logged.name, " ") && first_word(logged.name) == first_word(dumped.name)) {
    dumped.name = logged.name;
  }
  if (logged.details->lines.empty()) return;
  CodeDetails details = dumped.details != nullptr ? *dumped.details : CodeDetails{};
  details.lines = logged.details->lines;
  dumped.details = table.keep(std::move(details));
}

}  // namespace

void join_logs_with_dumps(SymbolTable& table) {
  std::vector<SymbolFile>& files = table.files();
  if (std::ranges::none_of(files, &SymbolFile::has_own_clock)) return;
  // Code that was at one place several times is paired in order.
  std::map<std::pair<Address, Address>, std::map<ProcessId, std::list<Symbol*>>> dumped;
  for (Symbol& symbol : table) {
    if (symbol.loaded != 0 && !files[symbol.file].has_own_clock) {
      dumped[{symbol.extent.first, symbol.extent.last}][symbol.process].push_back(&symbol);
    }
  }
  if (dumped.empty()) return;
  std::vector<std::vector<Nanoseconds>> offsets(files.size());
  for (SymbolId id = 0; id < table.size(); ++id) {
    Symbol& logged = table[id];
    const auto place = files[logged.file].has_own_clock
                           ? dumped.find({logged.extent.first, logged.extent.last})
                           : dumped.end();
    if (place == dumped.end()) continue;
    std::list<Symbol*>& twins =
        logged.process != 0 ? place->second[logged.process] : place->second.begin()->second;
    if (twins.empty()) continue;
    const Nanoseconds time = std::max(twins.front()->loaded, twins.front()->loaded_by);
    if (time != kForever) offsets[logged.file].push_back(time - logged.loaded);
    take_source(*twins.front(), logged, table);
    twins.pop_front();
    logged.extent = {};
  }
  table.forget_if([](const Symbol& symbol) { return symbol.extent.empty(); });
  for (std::vector<Nanoseconds>& one : offsets) std::ranges::sort(one);
  const auto median = [&](std::size_t file) {
    return offsets[file].empty() ? 0 : offsets[file][offsets[file].size() / 2];
  };
  for (Symbol& symbol : table) {
    symbol.loaded += median(symbol.file);
    if (symbol.unloaded != kForever) symbol.unloaded += median(symbol.file);
  }
  for (std::size_t file = 0; file < files.size(); ++file) {
    if (files[file].cut_off_at) *files[file].cut_off_at += median(file);
    if (!offsets[file].empty()) files[file].has_own_clock = false;
  }
}

}  // namespace jitfix::symbols
