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

/// Address order keeps the map's memory local and lets most symbols be appended. Age matters only
/// within a pile of symbols that overlap.
std::vector<SymbolPiece> painting_order(const SymbolTable& symbols) {
  std::vector<SymbolPiece> order;
  order.reserve(symbols.size());
  for (const Symbol& symbol : symbols) {
    order.push_back({symbol.extent, static_cast<SymbolId>(order.size())});
  }
  boost::sort::spreadsort::integer_sort(
      order.begin(), order.end(),
      [](const SymbolPiece& piece, unsigned shift) { return piece.extent.first >> shift; },
      [](const SymbolPiece& a, const SymbolPiece& b) { return a.extent.first < b.extent.first; });

  for (auto pile = order.begin(); pile != order.end();) {
    auto next = pile + 1;
    for (Address last = pile->extent.last; next != order.end() && next->extent.first <= last;) {
      last = std::max(last, next++->extent.last);
    }
    std::sort(pile, next,
              [](const SymbolPiece& a, const SymbolPiece& b) { return a.symbol < b.symbol; });
    pile = next;
  }
  return order;
}

}  // namespace

class SymbolMap::Layers {
 public:
  explicit Layers(const SymbolTable& symbols) : graves_(symbols.size()) {
    Wide painted_up_to = 0;
    for (const SymbolPiece& piece : painting_order(symbols)) {
      const Interval interval = to_interval(piece.extent);
      if (interval.lower() >= painted_up_to) {
        surface_.insert(surface_.empty() ? surface_.end() : std::prev(surface_.end()),
                        {interval, piece.symbol});
      } else {
        bury_under(piece);
        surface_.set({interval, piece.symbol});
      }
      painted_up_to = std::max(painted_up_to, interval.upper());
    }
  }

  bool covers_any(const Extent& addresses) const {
    return surface_.find(to_interval(addresses)) != surface_.end();
  }

  /// The newest symbol at `address`. Narrows `extent` to where the answer is the same.
  std::optional<SymbolId> on_top(Address address, Extent& extent) const {
    const auto next = surface_.lower_bound(to_interval({address, address}));
    if (next != surface_.end()) {
      const Extent found = to_extent(next->first);
      if (found.contains(address)) {
        extent.narrow_to(found);
        return next->second;
      }
      extent.narrow_to({0, found.first - 1});
    }
    if (next != surface_.begin()) {
      extent.narrow_to({to_extent(std::prev(next)->first).last + 1, kLastAddress});
    }
    return std::nullopt;
  }

  /// The same for the symbol that `upper` buried at `address`.
  std::optional<SymbolId> beneath(SymbolId upper, Address address, Extent& extent) const {
    const auto pieces = std::span(buried_).subspan(graves_[upper].first, graves_[upper].count);
    const auto next =
        std::partition_point(pieces.begin(), pieces.end(),
                             [&](const SymbolPiece& piece) { return piece.extent.last < address; });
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

 private:
  /// The stretch of `buried_` that lies under one symbol, in address order.
  struct Grave {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void bury_under(const SymbolPiece& upper) {
    Grave& grave = graves_[upper.symbol];
    grave.first = static_cast<std::uint32_t>(buried_.size());
    const auto [begin, end] = surface_.equal_range(to_interval(upper.extent));
    for (auto segment = begin; segment != end; ++segment, ++grave.count) {
      SymbolPiece& piece =
          buried_.emplace_back(SymbolPiece{to_extent(segment->first), segment->second});
      piece.extent.narrow_to(upper.extent);
    }
  }

  Surface surface_;
  std::vector<SymbolPiece> buried_;
  std::vector<Grave> graves_;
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
