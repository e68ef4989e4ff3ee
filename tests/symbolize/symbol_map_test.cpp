#include "symbolize/symbol_map.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "support/error.h"
#include "symbolize/resolver.h"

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

class Resolving : public testing::Test {
 protected:
  void given(const std::vector<Symbol>& symbols, Reuse reuse = Reuse::kAuto,
             const Recording& recording = {}) {
    resolver_.reset();
    map_.emplace(table_of(symbols));
    resolver_.emplace(*map_, rules_, reuse, Processes(*map_, recording, diagnostics_),
                      Clock(recording, *map_, ""));
  }

  std::string name_at(const Query& query) {
    const Answer answer = resolver_->symbolize(query);
    return answer ? answer.function->name : "none";
  }

  Resolver& resolver() { return *resolver_; }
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
  EXPECT_FALSE(resolver().conflict());
  name_at({5});
  EXPECT_TRUE(resolver().conflict());
}

TEST_F(Resolving, AnEntryPicksTheCandidateThatStartsThere) {
  given({{{0, 9}, "a"}, {{2, 9}, "b"}, {{2, 9}, "c"}, {{4, 9}, "d"}});
  EXPECT_EQ(name_at({5, std::nullopt, {}, 0}), "a");
  EXPECT_EQ(name_at({5, std::nullopt, {}, 2}), "d | c | b | +1 more") << "two start there";
  EXPECT_EQ(resolver().symbolize({5, std::nullopt, {}, 0}).certainty, Certainty::kInferred);
  EXPECT_EQ(name_at({5, std::nullopt, {}, 1}), "d | c | b | +1 more");
}

TEST_F(Resolving, ATimeGetsTheCodeThatWasThereThen) {
  given({{{0, 9}, "second", 20, 30}, {{0, 9}, "first", 10}}, Reuse::kAuto, {{}, {5, 40}});
  EXPECT_EQ(name_at({1, std::nullopt, When::at(9)}), "first")
      << "its load may have been logged late";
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

TEST_F(Resolving, TimeIsCertainOnlyOnAVerifiedClock) {
  const Nanoseconds late = 900 * kSecond;
  for (const auto& [samples, clock, name, certainty] :
       {std::tuple{Extent{late, late}, Recording::Clock::kMonotonic, "b", Certainty::kCertain},
        {{late, late}, Recording::Clock::kUnknown, "b", Certainty::kInferred},
        {{late, late}, Recording::Clock::kOther, "b | a", Certainty::kShared},
        {{1, 2}, Recording::Clock::kUnknown, "b | a", Certainty::kShared}}) {
    given({{{0, 9}, "a", kSecond}, {{0, 9}, "b", 2 * kSecond}}, Reuse::kAuto, {{}, samples, clock});
    const Answer answer = resolver().symbolize({1, std::nullopt, When::at(samples.first)});
    EXPECT_EQ(answer.function->name, name);
    EXPECT_EQ(answer.certainty, certainty);
  }
}

TEST_F(Resolving, SamplesOnCodeThatCannotRunRefuteAClock) {
  const std::vector<Symbol> symbols = {{{0, 19}, "a", 2 * kSecond}, {{0, 9}, "b", 4 * kSecond}};
  for (const auto& [address, second, refutes] :
       {std::tuple{15U, 3U, false}, {5, 5, false}, {5, 1, true}, {15, 5, true}}) {
    given(symbols, Reuse::kAuto, {{}, {kSecond, 5 * kSecond}});
    name_at({address, std::nullopt, When::at(second * kSecond)});
    EXPECT_EQ(resolver().revise_clock(), refutes) << address << " at " << second;
    EXPECT_EQ(name_at({5, std::nullopt, When::at(3 * kSecond)}), refutes ? "b | a" : "a");
  }
}

TEST_F(Resolving, ASampleLongBeforeALoadHasNoName) {
  given({{{0, 9}, "a", 2 * kSecond}}, Reuse::kAuto,
        {{}, {1, 3 * kSecond}, Recording::Clock::kMonotonic});
  EXPECT_EQ(name_at({1, std::nullopt, When::at(kSecond)}), "none");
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
