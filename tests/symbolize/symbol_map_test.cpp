#include "symbolize/symbol_map.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace jitfix {
namespace {

std::unique_ptr<SymbolTable> table_of(const std::vector<Symbol>& symbols) {
  auto table = std::make_unique<SymbolTable>();
  table->files().emplace_back();
  for (const Symbol& symbol : symbols) table->add(symbol);
  return table;
}

std::vector<SymbolId> naive_scan(const std::vector<Symbol>& symbols, Address address) {
  std::vector<SymbolId> newest_first;
  for (auto id = static_cast<SymbolId>(symbols.size()); id-- > 0;) {
    const Extent& extent = symbols[id].extent;
    if (extent.first <= address && address <= extent.last) newest_first.push_back(id);
  }
  return newest_first;
}

/// Crowded into three places, so that they overlap: the bottom, the middle and the very top.
std::vector<Symbol> arbitrary_symbols() {
  std::vector<Symbol> symbols(*rc::gen::inRange<std::size_t>(0, 40));
  for (Symbol& symbol : symbols) {
    const Address place = *rc::gen::element<Address>(0, Address{1} << 40, kLastAddress - 99);
    const auto offset = [] { return *rc::gen::resize(100, rc::gen::inRange<Address>(0, 100)); };
    symbol.extent.include(place + offset());
    symbol.extent.include(*rc::gen::inRange(0, 8) == 0 ? place + 99 : place + offset());
    symbol.name = "f";
  }
  return symbols;
}

TEST(SymbolMap, AgreesWithANaiveScanAtEveryEdge) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<Symbol> symbols = arbitrary_symbols();
    const SymbolMap map(table_of(symbols));
    std::vector<Address> probes = {0, kLastAddress};
    for (const Symbol& symbol : symbols) {
      const auto [first, last] = symbol.extent;
      probes.insert(probes.end(), {first - 1, first, last, last + 1});
    }
    Claims claims;
    for (const Address address : probes) {
      map.find(address, claims);
      RC_ASSERT(claims.newest_first == naive_scan(symbols, address));
      RC_ASSERT(map.covers(address) == !claims.newest_first.empty());
      RC_ASSERT(claims.extent.contains(address));
      for (const Address other : probes) {
        if (claims.extent.contains(other)) {
          RC_ASSERT(naive_scan(symbols, other) == claims.newest_first);
        }
      }
    }
  }));
}

}  // namespace
}  // namespace jitfix
