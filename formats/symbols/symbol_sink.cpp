#include "symbols/symbol_sink.h"

#include <utility>

#include "support/error.h"
#include "support/limits.h"
#include "support/text.h"

namespace jitfix::symbols {
namespace {

std::string describe(SymbolSink::Unit unit, std::uint64_t position) {
  return fmt::format("{} {}", unit == SymbolSink::Unit::kLine ? "line" : "byte", position);
}

/// Node calls an ES module by its URL, which viewers cannot open.
std::string path_of(std::string_view name) {
  if (!take_prefix(name, "file://")) return std::string(name);
  std::string path;
  while (!name.empty()) {
    const auto escaped =
        name.starts_with('%') && name.size() > 2 ? parse_hex(name.substr(1, 2)) : std::nullopt;
    path += escaped ? static_cast<char>(*escaped) : name.front();
    name.remove_prefix(escaped ? 3 : 1);
  }
  return path;
}

}  // namespace

SymbolSink::SymbolSink(SymbolTable& table, Diagnostics& diagnostics, std::string file,
                       bool wants_code)
    : table_(table),
      diagnostics_(diagnostics),
      file_(std::move(file)),
      wants_code_(wants_code),
      first_(table.size()),
      indexed_(table.size()) {}

bool SymbolSink::add(Symbol symbol, Unit unit, std::uint64_t position) {
  symbol.name = trim(symbol.name);
  if (symbol.name.size() > limits::kNameBytes) {
    throw Error("{}: {}: the name is longer than the limit of {} MiB", file_,
                describe(unit, position), limits::kNameBytes / limits::kMiB);
  }
  if (symbol.name.empty() || symbol.extent.empty()) {
    skip(unit, position, symbol.name.empty() ? "no name" : "an empty or impossible range");
    return false;
  }
  table_.add(symbol);
  return true;
}

void SymbolSink::skip(Unit unit, std::uint64_t position, std::string_view reason) {
  if (skipped_++ > 0 && position >= first_skipped_at_) return;
  first_skipped_at_ = position;
  first_skipped_ = fmt::format("{}: {}", describe(unit, position), reason);
}

void SymbolSink::cut_off(std::uint64_t position) {
  if (std::exchange(is_cut_off_, true)) return;
  diagnostics_.warn("{}: byte {}: the file is cut off or damaged here; what comes before is used",
                    file_, position);
}

Symbol* SymbolSink::live_at(Address start) {
  for (; indexed_ < table_.size(); ++indexed_) live_[table_[indexed_].extent.first] = indexed_;
  const auto found = live_.find(start);
  return found == live_.end() ? nullptr : &table_[found->second];
}

void SymbolSink::unload(Address start, Nanoseconds time) {
  Symbol* symbol = live_at(start);
  if (symbol == nullptr) return;
  symbol->unloaded = time;
  live_.erase(start);
}

std::string_view SymbolSink::keep_file_name(std::string_view name) {
  // V8 writes this for code that has no file, as from eval.
  if (name == "<unknown>") return {};
  const std::string path = single_line(path_of(name));
  const auto found = file_names_.find(path);
  if (found != file_names_.end()) return *found;
  return *file_names_.insert(table_.keep(path)).first;
}

}  // namespace jitfix::symbols
