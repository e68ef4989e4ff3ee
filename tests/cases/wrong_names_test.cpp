#include <re2/re2.h>

#include "support/callgrind_model.h"
#include "support/case.h"
#include "support/pprof_viewers.h"

namespace jitfix::test {
namespace {

using testing::Contains;
using testing::Key;

class WrongNames : public Case {
 protected:
  /// In the recordings of reuse.c, function k spins at offset 16 * (k % 8).
  std::uint64_t misnamed_by_offset() const {
    std::uint64_t wrong = 0;
    for (const std::string& line : split(read("out"))) {
      std::uint64_t address = 0;
      std::uint64_t function = 0;
      if (!RE2::PartialMatch(line, R"( ([0-9a-f]{8,}) f0?(\d+)\+0x)", RE2::Hex(&address),
                             &function)) {
        continue;
      }
      if (function % 8 != address % 256 / 16) ++wrong;
    }
    return wrong;
  }
};

TEST_F(WrongNames, AnEntryAtWhichTwoFunctionsStartDecidesNothing) {
  enter("reuse-tail-jump");
  const auto report = fix("callgrind.out.21904");
  EXPECT_EQ(hottest(report).at("new_hot | old_big"), 2'000'002U);
  EXPECT_EQ(report["coverage"]["inferred"], 0);
}

TEST_F(WrongNames, WhatTheEntryDecidesIsInferred) {
  const fs::path recording = testdata("callgrind/evict-moved");
  const std::string arguments =
      quote(recording / "callgrind.out.gz") + " -s " + quote(recording / "symbols.ranges");
  EXPECT_GT(fix(arguments)["coverage"]["inferred"], 0);
  EXPECT_THAT(
      jitfix(arguments + " -o out --min-coverage 99"),
      ExitsWith(0, "assumes that each call ran the function that starts at the called address; "));
  EXPECT_THAT(jitfix(arguments + " -o out --min-certain 99"), ExitsWith(3, "below --min-certain"));
  EXPECT_THAT(jitfix(arguments + " --min-certain 101"), ExitsWith(2, "a percentage"));
}

TEST_F(WrongNames, AServiceIsSampledLongAfterItsLastCompilation) {
  enter("late-attach");
  const auto report = fix("perf.txt");
  EXPECT_EQ(report["coverage"]["shared"], 0);
  for (const char* name : {"steady_0", "steady_1", "steady_2"}) {
    EXPECT_THAT(hottest(report), Contains(Key(HasSubstr(name))));
  }
  EXPECT_THAT(hottest(report), Not(Contains(Key(HasSubstr("startup_")))));
}

TEST_F(WrongNames, ADumpThatIsCutOffBeforeTheSamplesIsDoubted) {
  enter("live-dump");
  const auto live = fix("perf.txt -s live.dump.zst");
  EXPECT_EQ(live["coverage"]["named"], declared(live));
  EXPECT_THAT(live["warnings"].dump(), HasSubstr("may lack the code that ran"));
  EXPECT_THAT(hottest(fix("perf.txt -s after-exit.dump.zst")), Contains(Key(HasSubstr("steady"))));
  EXPECT_THAT(read("out"), Not(HasSubstr("startup_")));
}

TEST_F(WrongNames, WhatAnotherClockMisnamesIsDeclared) {
  enter("perf-other-clock");
  for (const char* profile : {"raw.txt", "default.txt"}) {
    const auto report = fix(profile);
    EXPECT_LE(misnamed_by_offset(), report["coverage"]["inferred"]) << profile;
    EXPECT_EQ(report["coverage"]["named"], declared(report)) << profile;
  }
  write("with-header", "# clockid: monotonic_raw (4)\n" + read("default.txt"));
  EXPECT_EQ(fix("with-header")["coverage"]["shared"], 92);
}

TEST_F(WrongNames, ASampleJustBeforeItsLoadIsNamed) {
  enter("sample-before-load");
  const auto report = fix("in.txt -s sym.dump");
  EXPECT_EQ(hottest(report), (Costs{{"alpha", 2}}));
  EXPECT_EQ(declared(report), 0U);
}

TEST_F(WrongNames, NamesFromAPerfMapAreLookedUpAgain) {
  enter("perf-named-from-map");
  EXPECT_EQ(fix("perf.txt -s jit-31338.dump")["coverage"]["named"], 87);
  EXPECT_EQ(count_in_output(" f[0-9]+\\+0x"), 87U);
  EXPECT_EQ(misnamed_by_offset(), 0U);
  EXPECT_EQ(hottest(fix("perf.txt -s jit-31338.dump --rename '^f.*' g")), (Costs{{"g", 87}}));
  rewrite_and_check("perf.txt", "jit-31338.dump");
}

TEST_F(WrongNames, AChildsOwnCodeComesFirst) {
  enter("perf-fork-child");
  for (const char* profile : {"perf.txt", "perf-default.txt"}) {
    const auto report = fix(profile);
    EXPECT_EQ(hottest(report), (Costs{{"child_hot", 3}})) << profile;
    EXPECT_EQ(declared(report), 0U);
  }
  const auto report = fix("perf.txt -s jit-11833.ranges");
  EXPECT_EQ(declared(report), 3U);
  EXPECT_THAT(report["notes"].dump(), HasSubstr("no symbol file was found for process 11835"));
}

TEST_F(WrongNames, AChildInheritsItsParentsCode) {
  enter("fork-parent-map");
  EXPECT_EQ(hottest(fix("in.txt -s perf-77.map -s perf-78.map")),
            (Costs{{"made_before_fork", 1}, {"made_in_worker", 1}}));
}

TEST_F(WrongNames, InAContainerTheFilesNameOrTheUserSaysWhoseItIs) {
  enter("container-jitdump");
  output_of("cp jit-4001.dump a && cp jit-4002.dump b && cp b 4002=b");
  const Costs both = {{"alpha", 1}, {"beta", 1}};
  for (const char* symbols : {"-s jit-4001.dump -s jit-4002.dump", "-s 4001=a -s 4002=./b"}) {
    const auto report = fix(std::string("in.txt ") + symbols);
    EXPECT_EQ(hottest(report), both) << symbols;
    EXPECT_EQ(declared(report), 0U);
  }
  EXPECT_EQ(fix("in.txt -s 4002=b")["symbols"][0]["path"], "4002=b");
}

TEST_F(WrongNames, AnInlinedCalleesLineIsNotTheCallers) {
  enter("node-inlined-wrong-file");
  fix("callgrind.out.30469.gz");
  const CallgrindModel model(read("out"));
  std::uint64_t hot = 0;
  for (const auto& line : model.lines) {
    if (!contains(line.function, "*hot ")) continue;
    hot += line.cost;
    EXPECT_FALSE(line.file.ends_with("app.js") && line.line > 6) << line.line;
  }
  EXPECT_GT(hot, 54'000'000U);
}

TEST_F(WrongNames, V8sLinesAreAlwaysShifted) {
  enter("jitdump-line-shift");
  fix("perf.txt -s jit.dump");
  EXPECT_EQ(output_of("grep -A1 ' JS:' out | grep -o '^  app.js:.*'"), read("expected-lines.txt"));
}

TEST_F(WrongNames, GoStoresAForeignLeafLessOne) {
  enter("pprof-go-leaf-minus-one");
  EXPECT_EQ(hottest(fix("cpu.pb.gz -s jit.ranges")), (Costs{{"hot", 220'000'000}}));
}

TEST_F(WrongNames, HeapProfilesOfOneProcessSubtract) {
  REQUIRE_TOOLS("google-pprof zstd");
  enter("base-diff");
  output_of("zstd -qd tc.*.zst && jitfix tc.*.heap -s jit-20620.dump.zst --merge-tiers");
  EXPECT_EQ(files_in(path_of("."), "*.jit.so").size(), 1U);
  ASSERT_TRUE(exists("fixed.tc.0001.heap"));
  const std::string viewer =
      "google-pprof --base=" + quote(path_of("fixed.tc.0001.heap")) + " /bin/true";
  Costs grown;
  for (const auto& [name, bytes] :
       Top(output_of(top_command(viewer, path_of("fixed.tc.0002.heap"), true))).cumulative) {
    grown[split(name, ' ').at(0)] += bytes;
  }
  EXPECT_EQ(grown["JS:cacheOnce"], 0U);
  EXPECT_NEAR(static_cast<double>(grown["JS:leakBig"]) / static_cast<double>(grown["JS:leakSmall"]),
              3, 0.1);
}

TEST_F(WrongNames, ANameWithABarIsNotShared) {
  enter("name-with-bar");
  output_of("tac s.folded >reversed");
  for (const std::string profile : {"s.folded", "reversed"}) {
    EXPECT_EQ(fix(profile + " -s s.sym")["coverage"]["shared"], 1);
  }
}

TEST_F(WrongNames, AGuessThatIsWithdrawnIsNoError) {
  enter("reuse-error-guess");
  fix("a.cg -s a.sym --reuse error");
  EXPECT_EQ(read("out"), read("a.cg"));
}

TEST_F(WrongNames, ACachegrindFileKeepsItsTotal) {
  enter("cachegrind-totals");
  fix("cachegrind.out --companion comp.cg -s f.sym");
  EXPECT_EQ(CallgrindModel(read("out")).self_costs(""),
            (Costs{{"f", 100}, {"???", 7}, {"main", 5}}));
  write("joined", read("cachegrind.out") + read("cachegrind.out"));
  fix("joined --companion comp.cg -s f.sym");
  EXPECT_EQ(CallgrindModel(read("out")).self_costs(""),
            (Costs{{"f", 200}, {"???", 14}, {"main", 10}}));
}

}  // namespace
}  // namespace jitfix::test
