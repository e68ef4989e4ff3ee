#include "support/case.h"

namespace jitfix::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::ElementsAre;

class Diff : public Case {
 protected:
  /// Writes NAME.json, for a Callgrind profile with 1,000 instructions of native code besides. A
  /// function that is called `?` has no symbol.
  void report(const std::string& name, const Costs& functions) const {
    std::string profile = "positions: instr\nevents: Ir\nob=/vm\nfn=main\n0x10 1000\nob=???\n";
    std::string symbols = "40000000 10 unused\n";
    for (std::uint64_t at = 0x50000000; const auto& [function, cost] : functions) {
      profile += fmt::format("fn={0:#x}\n{0:#x} {1}\n", at += 256, cost);
      if (function != "?") symbols += fmt::format("{:x} 100 {}\n", at, function);
    }
    write(name, profile);
    write("symbols", symbols);
    ASSERT_THAT(jitfix(fmt::format("{0} -s symbols --dry-run --report {0}.json", name)),
                succeeds());
  }

  /// The same for perf's text, with `count` samples of `period` nanoseconds in one function.
  void sampled_report(const std::string& name, int count, int period) const {
    std::string script;
    while (count-- > 0) {
      script += fmt::format("vm 7 1.000000: {:10} cpu-clock:u: {:16x} [unknown] (//anon)\n", period,
                            0x50000000);
    }
    write(name, script);
    output_of(fmt::format("jitfix {0} -s <(echo 50000000 10 f) --dry-run --report {0}.json", name));
  }

  static Costs functions_in(const json& costs) {
    Costs found;
    for (const json& row : costs["functions"]) found[row["name"]] = row["cost"];
    return found;
  }
};

TEST_F(Diff, MatchesFunctionsAcrossTiersAndLinesAndSortsByChange) {
  report("old", {{"JS:^keep /a/x.js:1:1", 100},
                 {"JS:*keep /a/x.js:1:1", 600},
                 {"JS:*grow /a/x.js:5:1", 250},
                 {"JS:*gone /a/x.js:9:1", 50}});
  report(
      "new",
      {{"JS:*keep /b/x.js:3:1", 700}, {"JS:*grow /b/x.js:7:1", 330}, {"JS:*born /b/x.js:9:1", 10}});
  EXPECT_EQ(output_of("jitfix diff old.json new.json --report diff.json"),
            "  old    new  change       %  Ir\n"
            "2,000  2,040     +40   +2.0%  whole profile\n"
            "1,000  1,040     +40   +4.0%  anonymous code\n\n"
            "  250    330     +80  +32.0%  JS:grow x.js\n"
            "   50      0     -50    gone  JS:gone x.js\n"
            "    0     10     +10     new  JS:born x.js\n");
  EXPECT_EQ(json::parse(read("diff.json"))["functions"][3],
            json({{"name", "JS:keep x.js"}, {"old", 700}, {"new", 700}, {"within_error", false}}));
  EXPECT_THAT(output_of("jitfix diff old.json new.json --top 1"),
              HasSubstr("Not shown: 2 functions"));
  EXPECT_THAT(jitfix("diff old.json new.json --max-increase 4"), succeeds());
  EXPECT_THAT(jitfix("diff old.json new.json --max-increase 3"),
              ExitsWith(3, "anonymous code has grown by 4.00%"));
  EXPECT_THAT(jitfix("diff old.json new.json --max-increase 1.9"), ExitsWith(3, "whole profile"));
  EXPECT_THAT(jitfix("diff new.json old.json --max-increase 0"), succeeds());
}

TEST_F(Diff, LostSymbolsAreNoGain) {
  report("old", {{"f", 500}, {"g", 500}});
  report("new", {{"?", 500}, {"g", 500}});
  const std::string table = output_of("jitfix diff old.json new.json");
  EXPECT_THAT(
      table,
      ContainsRegex("1,000 +1,000 +0 +0.0%  anonymous code\n +0 +500 +.500 +new  unnamed code"));
  EXPECT_THAT(table, HasSubstr("may only have lost its symbols"));
}

TEST_F(Diff, TheProfilesOfAReportAreAddedUp) {
  report("one", {{"f", 30}});
  output_of("cp one two && jitfix one two -s symbols --dry-run --report both.json");
  EXPECT_THAT(output_of("jitfix diff one.json both.json"),
              ContainsRegex("1,030 +2,060 .*\n.*\n\n +30 +60 "));
}

TEST_F(Diff, ComparesTimeAndForgivesSamplingError) {
  sampled_report("base", 100, 1'000'000);
  sampled_report("finer", 400, 250'000);
  sampled_report("chance", 130, 1'000'000);
  sampled_report("slower", 200, 1'000'000);
  EXPECT_THAT(output_of("jitfix diff base.json finer.json --max-increase 0"),
              HasSubstr("100.0  100.0       0"));
  EXPECT_THAT(output_of("jitfix diff base.json chance.json --max-increase 0"), HasSubstr("~+30.0"));
  EXPECT_THAT(jitfix("diff base.json slower.json --max-increase 50"), ExitsWith(3, "100.00%"));
}

TEST_F(Diff, CostGoesToTheInnermostCalleeWhateverTheOptions) {
  write("symbols",
        "0x50000000 0x50000020 JS:*run /a/x.js:1:1\n#+f 0 /a/x.js\tJS:run /a/x.js:1:1\n"
        "#+f 1 /a/x.js\tJS:mix /a/x.js:8:1\n#+p 0 10 0:2\n#+p 10 20 0:2 1:9\n");
  write("calls", "positions: instr line\nevents: Ir\nfn=0x50000000\n0x50000000 0 3\n+16 0 4\n");
  write("folded", "main;0x50000001 3\nmain;0x50000011 4\nmain;0x50000011;memcpy 20\n");
  for (const char* profile : {"calls", "folded"}) {
    for (const char* options :
         {"", "--inlines none", "--inlines functions", "--stable-names", "--rename '.*' all"}) {
      const json costs = fix(fmt::format("{} -s symbols {}", profile, options))["costs"];
      EXPECT_EQ(functions_in(costs), (Costs{{"JS:run x.js", 3}, {"JS:mix x.js", 4}}))
          << profile << options;
    }
  }
}

TEST_F(Diff, EachFormatHasItsTotalAndItsOwnCost) {
  write("symbols", "50000000 10 f\n");
  const std::string heap =
      "heap profile: 2: 30 [2: 30] @ heapprofile\n1: 8 [1: 8] @ 0x400001 0x50000001\n"
      "1: 22 [1: 22] @ 0x400001\n\nMAPPED_LIBRARIES:\n00400000-00500000 r-xp 00000000 08:01 7 "
      "/vm\n";
  const std::vector<std::tuple<std::string, std::string, int, int>> rows = {
      {"main;0x50000000 3\nmain;0x50000001;memcpy 4\nmain 5\n", "", 12, 3},
      {"vm 7 1.000000:         10 cycles:P: \n\t        50000000 [unknown] (//anon)\n\n"
       "vm 7 2.000000:         20 cycles:P: \n\t          400000 memcpy (/vm)\n\t        50000001 "
       "[unknown] (//anon)\n\n",
       "", 30, 10},
      {heap, "", 30, 8},
      {heap, "--to pprof", 30, 8},
      {"v 10400 3\ns 3 /vm\ni 50000001 0\ni 400000 1\nt 1 0\nt 2 0\na 8 1\na 10 2\n+ 0\n+ 1\n", "",
       24, 8},
      {"==7==    at 0x50000000: ???\n==7== \n==7==    at 0x400000: main (vm.c:1)\n", "", 2, 1},
      {"desc: x\ncmd: vm\ntime_unit: i\nsnapshot=0\nmem_heap_B=30\nheap_tree=peak\nn2: 30 (heap "
       "allocation functions)\n"
       " n0: 8 0x50000001: ???\n n0: 22 0x400000: main (vm.c:1)\n",
       "", 30, 8},
  };
  for (const auto& [profile, options, whole, own] : rows) {
    write("profile", profile);
    const json costs = fix("profile -s symbols " + options)["costs"];
    EXPECT_EQ(costs["total"]["cost"], whole) << profile;
    EXPECT_EQ(costs["anonymous"]["cost"], own) << profile;
    EXPECT_EQ(functions_in(costs), (Costs{{"f", own}})) << profile;
  }
}

TEST_F(Diff, FoldedPeriodsAreNotTakenForSamples) {
  write("profile", "main;0x50000000 99000000\nmain 1000000\n");
  EXPECT_EQ(fix("profile -s <(echo 50000000 10 f)")["costs"]["total"]["error"], 10'000'000)
      << "ten samples";
}

TEST_F(Diff, MassifCountsByItsPeak) {
  const auto tree = [](const char* kind, int bytes) {
    return fmt::format(
        "snapshot=0\nheap_tree={0}\nn1: {1} (heap allocation functions)\n n0: {1} 0x50000001: "
        "???\n",
        kind, bytes);
  };
  write("profile", "desc: x\ncmd: vm\ntime_unit: i\n" + tree("detailed", 5) + tree("peak", 30) +
                       tree("detailed", 7));
  const json costs = fix("profile -s <(echo 50000000 10 f)")["costs"];
  EXPECT_EQ(costs["total"]["cost"], 30);
  EXPECT_EQ(functions_in(costs), (Costs{{"f", 30}}));
}

TEST_F(Diff, ACommandThatHasCrashedIsNoGain) {
  REQUIRE_TOOLS("valgrind");
  EXPECT_EQ(jitfix("record --report run.json -- sh -c 'exit 7'").status, 7);
  EXPECT_EQ(json::parse(read("run.json"))["exit_status"], 7);
  EXPECT_THAT(jitfix("diff run.json run.json"), ExitsWith(1, "failed"));
}

TEST_F(Diff, TheTotalOfPerfDataIsPerfsEventCount) {
  REQUIRE_PERF();
  output_of(
      "perf record -q -N --no-bpf-event -e cpu-clock:u -o data -- awk 'BEGIN { while (++i < 3e6); "
      "}' && "
      "perf script -i data >text && echo 50000000 10 f >symbols");
  const std::string count =
      output_of("perf report -i data --stdio | sed -n 's/^# Event count.*: //p'");
  for (const std::string profile : {"data", "text"}) {
    const json costs = fix(profile + " -s symbols")["costs"];
    EXPECT_EQ(costs["unit"], "nanoseconds");
    EXPECT_EQ(costs["total"]["cost"], std::stoull(count)) << profile;
  }
}

TEST_F(Diff, SaysWhyReportsCannotBeCompared) {
  report("good", {{"f", 1}});
  sampled_report("timed", 3, 1000);
  EXPECT_THAT(jitfix("diff good.json timed.json"),
              ExitsWith(1, "counts Ir and timed.json counts nanoseconds"));
  sh("jitfix absent -s symbols --report failed.json");
  EXPECT_THAT(jitfix("diff good.json failed.json"), ExitsWith(1, "failed"));
  json earlier = json::parse(read("good.json"));
  earlier["profiles"][0].erase("costs");
  write("earlier.json", earlier.dump());
  EXPECT_THAT(jitfix("diff earlier.json good.json"), ExitsWith(1, "make the report again"));
  write("cut.json", read("good.json").substr(0, 300));
  for (const std::string other : {"good", "cut.json"}) {
    EXPECT_THAT(jitfix("diff good.json " + other), ExitsWith(1, "is no report of jitfix"));
  }
  EXPECT_THAT(jitfix("diff good.json"), ExitsWith(2, "Usage: jitfix diff"));
  EXPECT_THAT(jitfix("diff good.json good.json --max-increase -1"), ExitsWith(2, "0 or more"));
  const std::string before = read("good.json");
  EXPECT_THAT(jitfix("diff good.json good.json --report good.json"),
              ExitsWith(2, "replace an input"));
  EXPECT_EQ(read("good.json"), before);
}

TEST_F(Diff, NamesStayText) {
  report("old", {{"f", 1}});
  report("new", {{"f", 1}, {"a|b `c` <i>\x1b[2J", 5}});
  EXPECT_THAT(split(output_of("jitfix diff old.json new.json --markdown")),
              ElementsAre("| `Ir` | old | new | change | % |", "|---|--:|--:|--:|--:|",
                          "| **whole profile** | 1,001 | 1,006 | +5 | +0.5% |",
                          "| **anonymous code** | 1 | 6 | +5 | +500.0% |",
                          R"(| `` a\|b `c` <i>\x1b[2J `` | 0 | 5 | +5 | new |)"));
  write("new.json", replace_all(read("new.json"), R"(\\x1b)", R"(\u001b)"));
  EXPECT_THAT(output_of("jitfix diff old.json new.json"), HasSubstr(R"(<i>\x1b[2J)"));
}

TEST_F(Diff, AProfileThatIsCalledDiffIsRewritten) {
  report("diff", {{"f", 1}});
  EXPECT_THAT(jitfix("diff -s symbols"), succeeds());
  EXPECT_THAT(read("fixed.diff"), HasSubstr("fn=f"));
  EXPECT_THAT(output_of("jitfix diff diff.json diff.json"), HasSubstr("No function has changed."));
}

}  // namespace
}  // namespace jitfix::test
