#include "symbols/symbol_sink.h"

#include <utility>

#include "support/error.h"
#include "support/limits.h"
#include "support/text.h"

namespace jitfix::symbols {
namespace {

constexpr std::string_view kBadRange = "an empty or impossible range";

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
                       Options options)
    : table_(table),
      timeline_(table),
      diagnostics_(diagnostics),
      file_(std::move(file)),
      options_(options),
      first_(table.size()) {}

bool SymbolSink::load(Symbol symbol, Place place) {
  symbol.name = keep_name(symbol.name, place);
  return load_kept(symbol, place);
}

bool SymbolSink::load_kept(Symbol symbol, Place place) {
  if (symbol.name.empty() || symbol.extent.empty()) {
    skip(place, symbol.name.empty() ? "no name" : kBadRange);
    return false;
  }
  symbol.process = options_.process.value_or(symbol.process);
  timeline_.load(symbol);
  return true;
}

bool SymbolSink::move(Address start, const Extent& to, Place place) {
  if (!to.empty()) return timeline_.move(start, to);
  if (!timeline_.unload(start)) return false;
  skip(place, kBadRange);
  return true;
}

void SymbolSink::skip(Place place, std::string_view reason) {
  if (skipped_++ > 0 && place.number >= first_skipped_at_) return;
  first_skipped_at_ = place.number;
  first_skipped_ = fmt::format("{} {}: {}", place.unit, place.number, reason);
}

void SymbolSink::cut_off(std::uint64_t position) {
  if (std::exchange(is_cut_off_, true)) return;
  diagnostics_.warn("{}: byte {}: the file is cut off or damaged here; what comes before is used",
                    file_, position);
}

std::string_view SymbolSink::keep_name(std::string_view name, Place place) {
  name = trim(name);
  if (name.size() > limits::kNameBytes) {
    throw Error("{}: {} {}: the name is longer than the limit of {} MiB", file_, place.unit,
                place.number, limits::kNameBytes / limits::kMiB);
  }
  return table_.keep(name);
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
