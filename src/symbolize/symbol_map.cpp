#include "symbolize/symbol_map.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <optional>
#include <span>
#include <utility>

#include "support/extent_map.h"

namespace jitfix {
namespace {

std::vector<SymbolPiece> in_address_order(const SymbolTable& symbols) {
  std::vector<SymbolPiece> order;
  order.reserve(symbols.size());
  for (const Symbol& symbol : symbols) {
    order.push_back({symbol.extent, static_cast<SymbolId>(order.size())});
  }
  boost::sort::spreadsort::integer_sort(
      order.begin(), order.end(),
      [](const SymbolPiece& piece, unsigned shift) { return piece.extent.first >> shift; },
      [](const SymbolPiece& a, const SymbolPiece& b) { return a.extent.first < b.extent.first; });
  return order;
}

/// The first piece that does not end before `address`.
auto first_reaching(std::span<const SymbolPiece> pieces, Address address) {
  return std::partition_point(pieces.begin(), pieces.end(), [&](const SymbolPiece& piece) {
    return piece.extent.last < address;
  });
}

/// The symbol that `pieces` have at `address`. Narrows `extent` to where the answer is the same.
std::optional<SymbolId> symbol_in(std::span<const SymbolPiece> pieces, Address address,
                                  Extent& extent) {
  const auto next = first_reaching(pieces, address);
  if (next != pieces.end()) {
    if (next->extent.contains(address)) {
      extent.narrow_to(next->extent);
      return next->symbol;
    }
    extent.narrow_to({0, next->extent.first - 1});
  }
  if (next != pieces.begin()) extent.narrow_to({std::prev(next)->extent.last + 1, kLastAddress});
  return std::nullopt;
}

}  // namespace

SymbolMap::SymbolMap(std::unique_ptr<const SymbolTable> symbols)
    : symbols_(std::move(symbols)), covered_by_(symbols_->size()) {
  lay_out();
  auto latest = owners_.end();
  SymbolId id = 0;
  for (const Symbol& symbol : *symbols_) {
    span_.include(symbol.extent.first);
    span_.include(symbol.extent.last);
    if (symbol.loaded != 0 && !symbols_->files()[symbol.file].has_own_clock) {
      load_times_.include(symbol.loaded);
    }
    if (symbol.name.empty()) has_nameless_symbols_ = true;
    latest = owners_.try_emplace(latest, {symbol.file, symbol.process}, id++);
  }
}

void SymbolMap::lay_out() {
  std::vector<SymbolPiece> order = in_address_order(*symbols_);
  surface_.reserve(order.size());
  for (auto pile = order.begin(); pile != order.end();) {
    auto next = pile + 1;
    for (Address last = pile->extent.last; next != order.end() && next->extent.first <= last;) {
      last = std::max(last, next++->extent.last);
    }
    next == pile + 1 ? surface_.push_back(*pile) : paint({pile, next});
    pile = next;
  }
}

/// Lays out symbols that overlap, from the oldest to the newest, and notes what each one covers.
void SymbolMap::paint(std::span<SymbolPiece> pile) {
  std::ranges::sort(pile, {}, &SymbolPiece::symbol);
  ExtentMap<SymbolId> painted;
  for (const SymbolPiece& piece : pile) {
    CoveredPieces& covered = covered_by_[piece.symbol];
    covered.first = static_cast<std::uint32_t>(covered_.size());
    painted.for_each_in(piece.extent, [&](const Extent& part, SymbolId symbol) {
      covered_.push_back({part, symbol});
      ++covered.count;
    });
    painted.set(piece.extent, piece.symbol);
  }
  painted.for_each_in(Extent::everything(), [&](const Extent& part, SymbolId symbol) {
    surface_.push_back({part, symbol});
  });
}

void SymbolMap::find(Address address, Claims& claims) const {
  claims.extent = Extent::everything();
  claims.newest_first.clear();
  std::span<const SymbolPiece> layer = surface_;
  while (const auto symbol = symbol_in(layer, address, claims.extent)) {
    claims.newest_first.push_back(*symbol);
    layer = std::span(covered_).subspan(covered_by_[*symbol].first, covered_by_[*symbol].count);
  }
}

bool SymbolMap::covers_any(const Extent& addresses) const {
  if (!addresses.overlaps(span_)) return false;
  const std::span pieces(surface_);
  const auto next = first_reaching(pieces, addresses.first);
  return next != pieces.end() && next->extent.first <= addresses.last;
}

}  // namespace jitfix
