#include "symbolize/symbol_map.h"

#include <algorithm>
#include <boost/icl/interval_map.hpp>
#include <boost/icl/right_open_interval.hpp>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <optional>
#include <span>
#include <utility>

namespace jitfix {

struct SymbolPiece {
  Extent extent;
  SymbolId symbol = 0;
};

namespace {

namespace icl = boost::icl;

// The domain is wider than an address because a range may end one past the last address.
using Interval = icl::right_open_interval<Wide>;
using Surface = icl::interval_map<Wide, SymbolId, icl::partial_enricher, std::less,
                                  icl::inplace_max, icl::inter_section, Interval>;

Interval to_interval(const Extent& extent) { return {extent.first, Wide{extent.last} + 1}; }

Extent to_extent(const Interval& interval) {
  return {static_cast<Address>(interval.lower()), static_cast<Address>(interval.upper() - 1)};
}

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

class SymbolMap::Layers {
 public:
  explicit Layers(const SymbolTable& symbols) : covered_by_(symbols.size()) {
    std::vector<SymbolPiece> order = in_address_order(symbols);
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

  bool covers_any(const Extent& addresses) const {
    const std::span pieces(surface_);
    const auto next = first_reaching(pieces, addresses.first);
    return next != pieces.end() && next->extent.first <= addresses.last;
  }

  /// The newest symbol at `address`.
  std::optional<SymbolId> on_top(Address address, Extent& extent) const {
    return symbol_in(surface_, address, extent);
  }

  /// The symbol that `upper` covers at `address`.
  std::optional<SymbolId> beneath(SymbolId upper, Address address, Extent& extent) const {
    return symbol_in(
        std::span(covered_).subspan(covered_by_[upper].first, covered_by_[upper].count), address,
        extent);
  }

 private:
  /// The stretch of `covered_` that lies under one symbol, in address order.
  struct CoveredPieces {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  /// For symbols that overlap.
  void paint(std::span<SymbolPiece> pile) {
    std::ranges::sort(pile, {}, &SymbolPiece::symbol);
    Surface painted;
    for (const SymbolPiece& piece : pile) {
      record_covered(piece, painted);
      painted.set({to_interval(piece.extent), piece.symbol});
    }
    for (const auto& [interval, symbol] : painted) {
      surface_.push_back({to_extent(interval), symbol});
    }
  }

  void record_covered(const SymbolPiece& upper, const Surface& painted) {
    CoveredPieces& covered = covered_by_[upper.symbol];
    covered.first = static_cast<std::uint32_t>(covered_.size());
    const auto [begin, end] = painted.equal_range(to_interval(upper.extent));
    for (auto segment = begin; segment != end; ++segment, ++covered.count) {
      SymbolPiece& piece =
          covered_.emplace_back(SymbolPiece{to_extent(segment->first), segment->second});
      piece.extent.narrow_to(upper.extent);
    }
  }

  std::vector<SymbolPiece> surface_;  ///< In address order.
  std::vector<SymbolPiece> covered_;
  std::vector<CoveredPieces> covered_by_;
};

SymbolMap::SymbolMap(std::unique_ptr<const SymbolTable> symbols)
    : symbols_(std::move(symbols)), layers_(std::make_unique<Layers>(*symbols_)) {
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

SymbolMap::~SymbolMap() = default;

void SymbolMap::find(Address address, Claims& claims) const {
  claims.extent = Extent::everything();
  claims.newest_first.clear();
  for (auto symbol = layers_->on_top(address, claims.extent); symbol;
       symbol = layers_->beneath(*symbol, address, claims.extent)) {
    claims.newest_first.push_back(*symbol);
  }
}

bool SymbolMap::covers_any(const Extent& addresses) const {
  return addresses.overlaps(span_) && layers_->covers_any(addresses);
}

}  // namespace jitfix
