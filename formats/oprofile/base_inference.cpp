#include <algorithm>

#include "oprofile/image.h"

namespace jitfix::oprofile {
namespace {

using Keys = std::vector<std::uint64_t>;

constexpr Address kPage = 4096;
constexpr std::size_t kFewestKeys = 4;
constexpr std::size_t kProbes = 256;
constexpr std::size_t kAnchors = 8;
constexpr std::size_t kMostCandidates = 200'000;

/// At most `count` keys, evenly spread from the first to the last.
Keys spread(const Keys& keys, std::size_t count) {
  if (keys.size() <= count) return keys;
  Keys chosen;
  for (std::size_t n = 0; n < count; ++n) {
    chosen.push_back(keys[n * (keys.size() - 1) / (count - 1)]);
  }
  return chosen;
}

/// The bases that put some anchor inside some symbol; none if there are too many to choose from.
std::vector<Address> candidates(const Keys& anchors, const SymbolMap& map) {
  std::vector<Address> bases;
  const auto drop_repeats = [&] {
    std::sort(bases.begin(), bases.end());
    bases.erase(std::unique(bases.begin(), bases.end()), bases.end());
    return bases.size() <= kMostCandidates;
  };
  for (const Symbol& symbol : map.symbols()) {
    if ((symbol.extent.last - symbol.extent.first) / kPage > kMostCandidates) return {};
    for (const std::uint64_t key : anchors) {
      if (symbol.extent.last < key) continue;
      const Address lowest = std::max(symbol.extent.first, key) - key;
      for (Address page = lowest / kPage + (lowest % kPage != 0 ? 1 : 0);
           page <= (symbol.extent.last - key) / kPage; ++page) {
        bases.push_back(page * kPage);
      }
    }
    if (bases.size() > 4 * kMostCandidates && !drop_repeats()) return {};
  }
  return drop_repeats() ? bases : std::vector<Address>();
}

/// How many probes fall outside every symbol, counting no further than `enough`.
std::size_t misses(Address base, const Keys& probes, std::size_t enough, const SymbolMap& map) {
  std::size_t count = 0;
  for (auto key = probes.begin(); key != probes.end() && count < enough; ++key) {
    if (!map.covers(base + *key)) ++count;
  }
  return count;
}

}  // namespace

std::optional<Address> infer_base(const Keys& keys, const SymbolMap& map) {
  if (keys.size() < kFewestKeys) return std::nullopt;
  const Keys probes = spread(keys, kProbes);
  std::vector<Address> bases = candidates(spread(probes, kAnchors), map);

  std::optional<Address> best;
  std::size_t fewest = probes.size() / 10 + 1;
  for (const Address base : bases) {
    const std::size_t count = misses(base, probes, fewest, map);
    if (count < fewest) best = base;
    fewest = std::min(fewest, count);
  }
  if (!best) return std::nullopt;

  // A base that is not page-aligned is certainly wrong. If one fits as well, the fit means nothing.
  for (const Address shift : {kPage / 8, kPage / 4, kPage / 2}) {
    bases.push_back(*best + shift);
    bases.push_back(*best - shift);
  }
  const std::size_t clearly_worse = 4 * fewest + 3;
  const bool has_rival = std::ranges::any_of(bases, [&](Address base) {
    return base != *best && misses(base, probes, clearly_worse, map) < clearly_worse;
  });
  return has_rival ? std::nullopt : best;
}

}  // namespace jitfix::oprofile
