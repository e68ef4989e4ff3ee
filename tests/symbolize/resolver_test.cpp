#include <gtest/gtest.h>

#include "support/error.h"
#include "symbolize/lookup.h"

namespace jitfix {
namespace {

using Start = Recording::Start;

constexpr Nanoseconds kMillisecond = kSecond / 1000;

Symbol of(ProcessId process, std::string_view name, Nanoseconds loaded = 0) {
  return {{0, 9}, name, loaded, kForever, nullptr, process};
}

Recording verified(std::map<ProcessId, std::vector<Start>> starts) {
  return {.processes = {1, 2},
          .sample_times = {1, 100 * kSecond},
          .clock = Recording::Clock::kMonotonic,
          .starts = std::move(starts),
          .shows_forks = true};
}

Start fork_of(ProcessId parent, Nanoseconds time) {
  return {Start::Kind::kFork, {time, time}, parent};
}
Start exec_at(Nanoseconds time) { return {Start::Kind::kExec, {time, time}}; }

Recording with_frames(Recording recording, const std::vector<Query>& frames) {
  recording.for_each_frame = [frames](const Recording::FrameVisitor& visit) {
    std::ranges::for_each(frames, visit);
  };
  return recording;
}

class Resolving : public testing::Test {
 protected:
  void given(const std::vector<Symbol>& symbols, Reuse reuse = Reuse::kAuto,
             const Recording& recording = {}, const SymbolFile& file = {}) {
    auto table = std::make_unique<SymbolTable>();
    table->files().push_back(file);
    for (const Symbol& symbol : symbols) table->add(symbol);
    lookup_.emplace(
        std::make_shared<Resolver>(std::make_shared<SymbolMap>(std::move(table)), recording, reuse),
        rules_);
  }

  std::string name_at(const Query& query) {
    const Answer answer = lookup_->at(query);
    return answer ? answer.function->name : "none";
  }

  /// The name at address 1, with a question mark if it is inferred.
  std::string verdict_at(ProcessId process, std::optional<Nanoseconds> time) {
    const Query query{1, process, When::at(time)};
    return name_at(query) + (lookup_->at(query).certainty == Certainty::kInferred ? "?" : "");
  }

  Lookup& lookup() { return *lookup_; }

 private:
  NameRules rules_;
  std::optional<Lookup> lookup_;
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
  EXPECT_NO_THROW(lookup().finish());
  name_at({5});
  EXPECT_THROW(lookup().finish(), Error);
}

TEST_F(Resolving, AnEntryPicksTheCandidateThatStartsThere) {
  given({{{0, 9}, "a"}, {{2, 9}, "b"}, {{2, 9}, "c"}, {{4, 9}, "d"}});
  EXPECT_EQ(name_at({5, std::nullopt, {}, 0}), "a");
  EXPECT_EQ(name_at({5, std::nullopt, {}, 2}), "d | c | b | +1 more") << "two start there";
  EXPECT_EQ(lookup().at({5, std::nullopt, {}, 0}).certainty, Certainty::kInferred);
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
    const Answer answer = lookup().at({1, std::nullopt, When::at(samples.first)});
    EXPECT_EQ(answer.function->name, name);
    EXPECT_EQ(answer.certainty, certainty);
  }
}

TEST_F(Resolving, SamplesOnCodeThatCannotRunRefuteAClock) {
  const std::vector<Symbol> symbols = {{{0, 19}, "a", 2 * kSecond}, {{0, 9}, "b", 4 * kSecond}};
  for (const auto& [address, second, refutes] :
       {std::tuple{15U, 3U, false}, {5, 5, false}, {5, 1, true}, {15, 5, true}}) {
    given(symbols, Reuse::kAuto,
          with_frames({{}, {kSecond, 5 * kSecond}},
                      {{address, std::nullopt, When::at(second * kSecond)}}));
    EXPECT_EQ(name_at({5, std::nullopt, When::at(3 * kSecond)}), refutes ? "b | a" : "a")
        << address << " at " << second;
  }
}

TEST_F(Resolving, AStubInsideABlockDoesNotEndTheBlock) {
  for (const Extent stub : {Extent{0, 9}, Extent{50, 99}}) {
    given({{{0, 199}, "block", kSecond}, {stub, "stub", 2 * kSecond}}, Reuse::kAuto,
          with_frames({{}, {kSecond, 5 * kSecond}}, {{150, std::nullopt, When::at(4 * kSecond)}}));
    EXPECT_EQ(name_at({stub.first, std::nullopt, When::at(4 * kSecond)}), "stub");
  }
}

TEST_F(Resolving, ALogsClockBeganAtTheLatestWhenItsCodeWasFirstSampled) {
  const std::vector<Symbol> symbols = {of(1, "a", kSecond), of(1, "b", 2 * kSecond)};
  const Recording recording{{1}, {50 * kSecond, 60 * kSecond}};
  const SymbolFile log{.name = "log", .has_own_clock = true};
  given(symbols, Reuse::kAuto, with_frames(recording, {{1, 1, When::at(51 * kSecond)}}), log);
  EXPECT_EQ(verdict_at(1, 51'500 * kMillisecond), "a?");
  EXPECT_EQ(verdict_at(1, 52 * kSecond - 1), "b | a");
  EXPECT_EQ(verdict_at(1, 53 * kSecond), "b?");
  given(symbols, Reuse::kAuto, recording, log);
  EXPECT_EQ(verdict_at(1, 53 * kSecond), "b | a");
}

TEST_F(Resolving, OnlyAWriterThatLogsLateNamesCodeLongBeforeItsLoad) {
  const std::vector<Symbol> symbols = {{{0, 9}, "gone", kSecond, 2 * kSecond},
                                       of(0, "next", 3 * kSecond)};
  given(symbols, Reuse::kAuto, verified({}));
  EXPECT_EQ(verdict_at(1, 2'700 * kMillisecond), "none");
  EXPECT_EQ(verdict_at(1, 3 * kSecond - 1000), "next?");
  given(symbols, Reuse::kAuto, verified({}), {.name = "java", .log_delay = kSecond / 2});
  EXPECT_EQ(verdict_at(1, 2'400 * kMillisecond), "none");
  EXPECT_EQ(verdict_at(1, 2'700 * kMillisecond), "next?");
}

TEST_F(Resolving, NothingSurvivesAnExec) {
  given({of(1, "parent", kSecond), of(2, "child", 3 * kSecond)}, Reuse::kAuto,
        verified({{2, {fork_of(1, 2 * kSecond), exec_at(4 * kSecond)}}}));
  EXPECT_EQ(verdict_at(2, 2'500 * kMillisecond), "parent");
  EXPECT_EQ(verdict_at(2, 3'500 * kMillisecond), "child");
  EXPECT_EQ(verdict_at(2, 4'500 * kMillisecond), "none");
  EXPECT_EQ(verdict_at(1, 4'500 * kMillisecond), "parent");
}

TEST_F(Resolving, SymbolsWithoutTimesAreInDoubtIfTwoProgramsOfAProcessRanThere) {
  const Recording recording = verified({{1, {exec_at(kSecond), exec_at(3 * kSecond)}}});
  const Query first{1, 1, When::at(2 * kSecond)};
  const Query second{1, 1, When::at(4 * kSecond)};
  given({of(1, "f")}, Reuse::kAuto, with_frames(recording, {second}));
  EXPECT_EQ(verdict_at(1, 4 * kSecond), "f");
  given({of(1, "f")}, Reuse::kAuto, with_frames(recording, {first, second}));
  EXPECT_EQ(verdict_at(1, 4 * kSecond), "f?");
}

TEST_F(Resolving, AReusedIdHasNothingOfItsFormerProcess) {
  given({of(2, "former", 2 * kSecond),
         {{20, 29}, "latter", 4 * kSecond, kForever, nullptr, 2},
         of(1, "parent", kSecond / 2)},
        Reuse::kAuto, verified({{2, {fork_of(1, kSecond), fork_of(1, 3 * kSecond)}}}));
  EXPECT_EQ(verdict_at(2, 2'500 * kMillisecond), "former");
  EXPECT_EQ(verdict_at(2, 5 * kSecond), "parent");
}

TEST_F(Resolving, AnAnswerHasOnlyWhatAllCompilationsAgreeOn) {
  const InlinedCall parse{"parse", {}, {"a.js", 3}};
  const InlinedCall draw{"draw", {}, {"a.js", 3}};
  const CodeDetails first{{{0, {"lib.js", 7}, &parse}}, {}};
  const CodeDetails second{
      {{0, {"lib.js", 7}, &parse}, {3, {"lib.js", 8}, &parse}, {6, {"ui.js", 1}, &draw}}, {}};
  given({{{0, 9}, "run", 0, kForever, &first}, {{0, 9}, "run", 0, kForever, &second}});
  for (const auto& [address, depth, source] :
       {std::tuple<Address, std::size_t, SourceLine>{1, 2, {"lib.js", 7}},
        {4, 2, {}},
        {7, 1, {"a.js", 3}}}) {
    const Answer answer = lookup().at({address});
    EXPECT_EQ(answer.certainty, Certainty::kCertain);
    EXPECT_EQ(answer.frames.size(), depth) << address;
    EXPECT_EQ(answer.source(), source) << address;
  }
}

TEST_F(Resolving, ASampleLongBeforeALoadHasNoName) {
  given({{{0, 9}, "a", 2 * kSecond}}, Reuse::kAuto,
        {{}, {1, 3 * kSecond}, Recording::Clock::kMonotonic});
  EXPECT_EQ(name_at({1, std::nullopt, When::at(kSecond)}), "none");
}

TEST_F(Resolving, KeepsProcessesApart) {
  given({of(1, "one"), of(2, "two")}, Reuse::kAuto, {{1, 2, 3}, {}});
  EXPECT_EQ(name_at({1, 1}), "one");
  EXPECT_EQ(name_at({1, 2}), "two");
  EXPECT_EQ(name_at({1, 3}), "none");

  given({of(1, "one")}, Reuse::kAuto, {{3}, {}});
  EXPECT_EQ(verdict_at(3, std::nullopt), "one?");
}

}  // namespace
}  // namespace jitfix
