#include "symbolize/deep_overlaps.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace jitfix {
namespace {

/// The symbols that cover the address which the sweep has reached.
class Present {
 public:
  /// Adds a symbol, or removes it if it is there.
  void toggle(SymbolId id, const Function& function) {
    std::set<SymbolId>& own = by_function_[&function];
    if (!own.empty()) newest_of_each_.erase(*own.rbegin());
    for (std::set<SymbolId>* ids : {&own, &all_}) {
      if (ids->erase(id) == 0) ids->insert(id);
    }
    if (!own.empty()) newest_of_each_.insert(*own.rbegin());
  }

  std::size_t functions() const { return newest_of_each_.size(); }

  DeepOverlapIndex::Overlap overlap(const Extent& extent) const {
    DeepOverlapIndex::Overlap overlap{extent, functions(), {}, *all_.begin()};
    std::copy_n(newest_of_each_.rbegin(), std::min(functions(), FunctionTable::kListed),
                std::back_inserter(overlap.newest));
    return overlap;
  }

 private:
  std::set<SymbolId> all_;
  std::set<SymbolId> newest_of_each_;
  std::unordered_map<const Function*, std::set<SymbolId>> by_function_;
};

}  // namespace

DeepOverlapIndex::DeepOverlapIndex(const SymbolTable& symbols, FunctionTable& functions) {
  std::vector<std::pair<Wide, SymbolId>> edges;
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    edges.emplace_back(symbols[id].extent.first, id);
    edges.emplace_back(Wide{symbols[id].extent.last} + 1, id);
  }
  std::ranges::sort(edges);
  Present present;
  for (std::size_t index = 0; index + 1 < edges.size(); ++index) {
    const auto [address, id] = edges[index];
    present.toggle(id, functions.of(id));
    if (const Wide next = edges[index + 1].first; next != address && present.functions() > 1) {
      overlaps_.push_back(
          present.overlap({static_cast<Address>(address), static_cast<Address>(next - 1)}));
    }
  }
}

const DeepOverlapIndex::Overlap* DeepOverlapIndex::at(Address address) const {
  const auto overlap = std::ranges::partition_point(
      overlaps_, [&](const Overlap& one) { return one.extent.last < address; });
  return overlap != overlaps_.end() && overlap->extent.contains(address) ? &*overlap : nullptr;
}

}  // namespace jitfix
