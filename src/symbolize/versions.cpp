#include "symbolize/versions.h"

#include <algorithm>

namespace jitfix {
namespace {

std::string_view bytes_of(const Symbol& symbol) {
  return symbol.details != nullptr ? symbol.details->bytes : "";
}

/// Both lists are innermost first, so they are compared from their ends.
void keep_common(std::vector<Frame>& common, std::span<const Frame> frames) {
  auto kept = common.rbegin();
  for (auto frame = frames.rbegin();
       kept != common.rend() && frame != frames.rend() && kept->function == frame->function;
       ++kept, ++frame) {
    if (kept->source != frame->source) kept->source = {};
    if (kept->declared.file != frame->declared.file) kept->declared.file = {};
    if (kept->declared != frame->declared) kept->declared.line = 0;
  }
  common.erase(common.begin(), kept.base());
}

}  // namespace

Versions::Versions(std::vector<SymbolId> newest_first, FunctionTable& functions)
    : ids_(std::move(newest_first)), functions_(functions) {
  const auto has_lines = [&](SymbolId id) { return functions.symbol(id).has_lines(); };
  if (const auto found = std::ranges::find_if(ids_, has_lines); found != ids_.end()) {
    // A perf map lists the same code as the jitdump beside it, only without its lines.
    std::erase_if(ids_, [&, &rich = functions.symbol(*found)](SymbolId id) {
      const Symbol& symbol = functions.symbol(id);
      return !symbol.has_lines() && symbol.file != rich.file && symbol.extent == rich.extent;
    });
  }
  const Symbol& newest = functions.symbol(ids_.front());
  for (const SymbolId id : ids_) {
    const Symbol& other = functions.symbol(id);
    const bool has_same_sources =
        newest.has_lines() || other.has_lines()
            ? other.details == newest.details && other.extent == newest.extent
            : other.name == newest.name ||
                  functions.declaration_of(id) == functions.declaration_of(ids_.front());
    have_same_sources_ = have_same_sources_ && has_same_sources;
    are_same_ = are_same_ && has_same_sources &&
                (bytes_of(other).empty() || bytes_of(newest).empty() ||
                 (bytes_of(other) == bytes_of(newest) && other.extent == newest.extent));
  }
}

const Versions::Agreement& Versions::at(Address address) {
  const auto next = by_last_address_.lower_bound(address);
  if (next != by_last_address_.end() && next->second.extent.contains(address)) return next->second;
  Extent extent = Extent::everything();
  std::vector<Frame> common;
  for (const SymbolId id : ids_) {
    const Symbol::Row row = functions_.symbol(id).row_at(address);
    const std::span<const Frame> frames = functions_.frames_of(id, row.row);
    if (common.empty()) common.assign(frames.begin(), frames.end());
    keep_common(common, frames);
    extent.narrow_to(row.extent);
  }
  return by_last_address_
      .try_emplace(next, extent.last, Agreement{extent, functions_.keep(common)})
      ->second;
}

}  // namespace jitfix
