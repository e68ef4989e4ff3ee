#include "symbolize/symbol_map.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "support/error.h"
#include "symbolize/resolver.h"

namespace jitfix {
namespace {

std::unique_ptr<SymbolTable> table_of(const std::vector<Symbol>& symbols) {
  auto table = std::make_unique<SymbolTable>();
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

class Resolving : public testing::Test {
 protected:
  void given(const std::vector<Symbol>& symbols, Reuse reuse = Reuse::kAuto,
             const Recording& recording = {}) {
    resolver_.reset();
    map_.emplace(table_of(symbols));
    resolver_.emplace(*map_, rules_, reuse).calibrate(recording, "", diagnostics_);
  }

  std::string name_at(const Query& query) {
    const Answer answer = resolver_->symbolize(query);
    return answer ? answer.function->name : "none";
  }

  std::size_t warnings() const { return diagnostics_.warnings().size(); }

 private:
  NameRules rules_;
  Diagnostics diagnostics_;
  std::optional<SymbolMap> map_;
  std::optional<Resolver> resolver_;
};

TEST_F(Resolving, ListsTheNewestThreeOfSeveralNames) {
  given({{{0, 9}, "a"}, {{1, 9}, "b"}, {{2, 9}, "c"}, {{3, 9}, "d"}, {{4, 9}, "e"}, {{5, 9}, "a"}});
  EXPECT_EQ(name_at({0}), "a");
  EXPECT_EQ(name_at({1}), "b | a");
  EXPECT_EQ(name_at({2}), "c | b | a");
  EXPECT_EQ(name_at({4}), "e | d | c | +2 more");
  EXPECT_EQ(name_at({5}), "a | e | d | +2 more");
  EXPECT_EQ(name_at({10}), "none");
}

TEST_F(Resolving, LastAndFirstGoByOrderAlone) {
  const std::vector<Symbol> symbols = {{{0, 9}, "old", 10}, {{5, 9}, "new", 20}};
  const Recording recording{{}, {0, 100}};
  given(symbols, Reuse::kLast, recording);
  EXPECT_EQ(name_at({7, std::nullopt, When::at(15), 0}), "new");
  given(symbols, Reuse::kFirst, recording);
  EXPECT_EQ(name_at({7, std::nullopt, When::at(25), 5}), "old");
}

TEST_F(Resolving, ErrorModeObjectsOnlyToDifferentNames) {
  given({{{0, 9}, "f"}, {{0, 9}, "f"}, {{5, 9}, "g"}}, Reuse::kError);
  EXPECT_EQ(name_at({1}), "f");
  EXPECT_THROW(name_at({5}), Error);
}

TEST_F(Resolving, AnEntryPicksTheCandidateThatStartsThere) {
  given({{{0, 9}, "a"}, {{2, 9}, "b"}, {{2, 9}, "c"}, {{4, 9}, "d"}});
  EXPECT_EQ(name_at({5, std::nullopt, {}, 0}), "a");
  EXPECT_EQ(name_at({5, std::nullopt, {}, 2}), "c | b");
  EXPECT_EQ(name_at({5, std::nullopt, {}, 1}), "d | c | b | +1 more");
}

TEST_F(Resolving, ATimeGetsTheCodeThatWasThereThen) {
  given({{{0, 9}, "second", 20, 30}, {{0, 9}, "first", 10}}, Reuse::kAuto, {{}, {5, 40}});
  EXPECT_EQ(name_at({1, std::nullopt, When::at(9)}), "none");
  EXPECT_EQ(name_at({1, std::nullopt, When::at(10)}), "first");
  EXPECT_EQ(name_at({1, std::nullopt, When::at(20)}), "second");
  EXPECT_EQ(name_at({1, std::nullopt, When::at(30)}), "none");
}

TEST_F(Resolving, AnIntervalGetsAllCodeThatWasThereInIt) {
  given({{{0, 9}, "a", 10}, {{0, 9}, "b", 20}, {{0, 9}, "c", 30}}, Reuse::kAuto, {{}, {5, 40}});
  EXPECT_EQ(name_at({1, std::nullopt, When::between(20, 29)}), "b");
  EXPECT_EQ(name_at({1, std::nullopt, When::between(19, 29)}), "b | a");
  EXPECT_EQ(name_at({1, std::nullopt, When::between(21, 30)}), "c | b");
}

TEST_F(Resolving, AReturnAddressBelongsToTheCallBeforeIt) {
  given({{{0, 9}, "caller"}, {{10, 19}, "neighbour"}});
  EXPECT_EQ(name_at({.address = 10, .is_return_address = true}), "caller");
}

TEST_F(Resolving, IgnoresTimeFromAnotherClock) {
  for (const Extent& samples : {Extent{1, 2}, Extent{900 * kSecond, 901 * kSecond}}) {
    const std::size_t before = warnings();
    given({{{0, 9}, "a", kSecond}, {{0, 9}, "b", 2 * kSecond}}, Reuse::kAuto, {{}, samples});
    EXPECT_EQ(name_at({1, std::nullopt, When::at(samples.first)}), "b | a");
    EXPECT_EQ(warnings(), before + 1);
  }
}

TEST_F(Resolving, KeepsProcessesApart) {
  const Symbol of_one{{0, 9}, "one", 0, kForever, nullptr, 1};
  const Symbol of_two{{0, 9}, "two", 0, kForever, nullptr, 2};
  given({of_one, of_two}, Reuse::kAuto, {{1, 2, 3}, {}});
  EXPECT_EQ(name_at({1, 1}), "one");
  EXPECT_EQ(name_at({1, 2}), "two");
  EXPECT_EQ(name_at({1, 3}), "none");
  EXPECT_EQ(warnings(), 0U);

  given({of_one}, Reuse::kAuto, {{3}, {}});
  EXPECT_EQ(name_at({1, 3}), "one");
  EXPECT_EQ(warnings(), 1U);
}

}  // namespace
}  // namespace jitfix
