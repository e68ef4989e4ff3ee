#include "live/recording.h"
#include "support/callgrind_model.h"

namespace jitfix::test {
namespace {

using testing::AllOf;

class Recorded : public Record {
 protected:
  void compile_jit() const {
    output_of("cc -I" + quote(project_file("src/emit")) + " -o jit reuse_jit.c");
  }

  void expect_generations(const std::string& profile = "out") const {
    EXPECT_EQ(CallgrindModel(read(profile)).self_costs(),
              (Costs{{"gen1", 2001}, {"gen2", 4001}, {"gen3", 6001}, {"gen4", 8001}}));
  }
};

TEST_F(Recorded, FunctionsAtOneAddressAreExactAndCertain) {
  REQUIRE_TOOLS("cc valgrind callgrind_annotate");
  compile_jit();
  EXPECT_EQ(declared(record("./jit")), 0U);
  expect_generations();
  EXPECT_EQ(output_of("ls -A $TMPDIR"), "");
  // main's call is under way at each mark, and must not become its caller's own cost.
  const std::string annotated = output_of("callgrind_annotate --threshold=100 --auto=no out");
  EXPECT_THAT(annotated, testing::ContainsRegex("\n *[0-9]{1,3} [^\n]*below main"));
  EXPECT_THAT(annotated, testing::ContainsRegex("8,001 [^\n]*gen4"));

  output_of("mv raw.out archive");
  fix("archive/callgrind.out.*");
  expect_generations();
}

TEST_F(Recorded, AProgramsOwnMarksServeAndPartsInManyFilesAreMerged) {
  REQUIRE_TOOLS("cc valgrind");
  compile_jit();
  output_of("valgrind -q --tool=callgrind --dump-instr=yes ./jit mark");
  EXPECT_EQ(declared(fix("--merge-parts callgrind.out.*")), 0U);
  expect_generations();
  EXPECT_EQ(output_of("awk '/^totals:/ { sum += $2 } END { print sum }' callgrind.out.*"),
            output_of("awk '/^totals:/ { print $2 }' out"));
}

TEST_F(Recorded, CostBeforeTheMarkOfAnAddressesFirstLoadGetsNoName) {
  write("profile",
        "# callgrind format\ndesc: Trigger: Client Request: jitfix mark 99\npositions: "
        "instr\nevents: Ir\nob=???\nfn=0x0000000050000000\n0x50000000 7\n");
  write("ranges", "#+t 100\n0x50000000 0x50000010 later\n");
  const auto report = fix("profile -s ranges");
  EXPECT_EQ(report["coverage"]["anonymous"], 7);
  EXPECT_EQ(report["coverage"]["named"], 0);
}

TEST_F(Recorded, AStaticProgramGoesWithoutMarksAndIsShared) {
  REQUIRE_TOOLS("cc valgrind");
  output_of("cc -static -pthread -I" + quote(project_file("src/emit")) + " -o jit reuse_jit.c");
  EXPECT_EQ(record("./jit")["coverage"]["shared"], 20'004);
}

TEST_F(Recorded, EachChildWithSymbolsGetsAProfile) {
  REQUIRE_TOOLS("cc valgrind");
  compile_jit();
  record("sh -c './jit; ./jit; true'");
  expect_generations();
  expect_generations(split(output_of("ls [0-9]*.out")).at(0));
}

TEST_F(Recorded, WhatWasRecordedIsRewrittenAfterCtrlC) {
  REQUIRE_TOOLS("cc valgrind setsid");
  compile_jit();
  EXPECT_THAT(sh("setsid -w env --default-signal=INT jitfix record -o out -- ./jit 2"),
              ExitsWith(130, "written"));
  expect_generations();
}

TEST_F(Recorded, TheCommandKeepsItsStreamsWordsSignalsAndStatus) {
  REQUIRE_TOOLS("google-pprof");
  const Result result =
      sh(R"(echo in | jitfix record --tool cpu -- sh -c 'cat; echo "$0"; exit 7' '$(a) *')");
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.out, "in\n$(a) *\n");
  const std::string state = "grep -E 'SigBlk|SigIgn' /proc/self/status";
  const std::string with = "env --ignore-signal=HUP --block-signal=USR1 ";
  EXPECT_EQ(sh(with + "jitfix record --tool heap -- " + state).out, output_of(with + state));
}

TEST_F(Recorded, NothingRunsOnADryRunOrWithoutTheProfiler) {
  REQUIRE_TOOLS("valgrind");
  EXPECT_THAT(jitfix("record --dry-run -- touch ran"), ExitsWith(0, "--tool=callgrind"));
  EXPECT_THAT(
      sh("program=$(command -v jitfix); PATH=/none $program record --tool perf -- /bin/touch ran"),
      ExitsWith(1, "its package is linux-perf"));
  EXPECT_THAT(jitfix("record -- ./absent"), ExitsWith(1, "no such command"));
  EXPECT_THAT(jitfix("record"), ExitsWith(2, "needs a command"));
  EXPECT_FALSE(exists("ran") || exists("raw.recorded.callgrind.out"));
}

TEST_F(Recorded, AWrapperGetsTheSwitchesThroughItsEnvironment) {
  REQUIRE_TOOLS("valgrind javac");
  EXPECT_THAT(
      jitfix("record --dry-run --runtime java -- sh run.sh").err,
      AllOf(HasSubstr("JAVA_TOOL_OPTIONS="), HasSubstr("-agentpath:"), HasSubstr(" sh run.sh\n")));
}

TEST_F(Recorded, CodeThatCameBetweenTwoTimesIsSharedUntilTheSecond) {
  write("ranges",
        "#+t 1000000000\n0x50000000 0x50000010 old\n"
        "#+t 2000000000\n#+b 4000000000\n0x50000000 0x50000010 new\n");
  write("script",
        "vm 7 1.5: 1 cycles: 50000004 [unknown] ([unknown])\n"
        "vm 7 3.0: 1 cycles: 50000004 [unknown] ([unknown])\n"
        "vm 7 4.5: 1 cycles: 50000004 [unknown] ([unknown])\n");
  EXPECT_EQ(hottest(fix("script -s ranges")), (Costs{{"old", 1}, {"new | old", 1}, {"new", 1}}));
}

TEST_F(Recorded, AProfileMayBeCalledRecord) {
  write("record", "main;0x1004 3\n");
  write("ranges", "0x1000 0x1010 f\n");
  EXPECT_EQ(hottest(fix("record -s ranges")), (Costs{{"f", 3}}));
}

TEST_F(Recorded, WorksWhereItIsInstalled) {
  REQUIRE_TOOLS("cc valgrind");
  compile_jit();
  output_of("cmake --install " + quote(fs::path(JITFIX_PROGRAM).parent_path()) + " --prefix usr");
  EXPECT_THAT(sh("usr/bin/jitfix record --dry-run -- ./jit"), ExitsWith(0, "/usr/lib/jitfix/"));
  EXPECT_THAT(sh("usr/bin/jitfix record -o out -- ./jit"), succeeds());
  expect_generations();
  EXPECT_THAT(sh("mv usr 'my tools:2' && my*/bin/jitfix record -o moved -- ./jit"), succeeds());
  expect_generations("moved");
  EXPECT_EQ(output_of("ls -A $TMPDIR"), "");
}

TEST_F(Recorded, EachOfNodesEvictedGenerationsHasItsOwnEqualCost) {
  REQUIRE_TOOLS("valgrind node");
  // Node 18 gives only some generations baseline code.
  const auto report =
      record("node --expose-gc --no-sparkplug " + quote(testdata("callgrind/node-reuse/churn.js")));
  const auto anonymous = report["coverage"]["anonymous"].get<double>();
  EXPECT_LT(static_cast<double>(declared(report)), anonymous / 100);
  for (int generation = 0; generation < 12; ++generation) {
    EXPECT_NEAR(static_cast<double>(cost_of(report, fmt::format("gen{} ", generation))),
                anonymous / 12, anonymous / 1000)
        << generation;
  }
}

TEST_F(Recorded, LuaJitsFlushedTracesCostInProportionToTheirTurns) {
  REQUIRE_TOOLS("valgrind luajit");
  const auto report = record("luajit flush.lua");
  EXPECT_EQ(declared(report), 0U);
  const auto of = [&](int generation) {
    return cost_of(report, fmt::format("gen{}.lua", generation));
  };
  // A million turns more are a whole number of instructions a million times, but for the entry.
  const std::uint64_t step = of(2) - of(1);
  EXPECT_EQ(step % 1'000'000, 0U);
  for (const int generation : {1, 2, 3, 4}) {
    EXPECT_NEAR(static_cast<double>(of(generation)), static_cast<double>(step) * generation, 1000);
  }
}

struct Recipe {
  std::string name;
  std::string tools;
  std::string preparation;
  std::string command;
  std::string profiler;
  std::string hot;
};

class RecordedRuntime : public Record, public testing::WithParamInterface<Recipe> {};

TEST_P(RecordedRuntime, NamesTheHotLoop) {
  const Recipe& recipe = GetParam();
  REQUIRE_TOOLS(recipe.tools);
  if (recipe.profiler == "perf") {
    REQUIRE_PERF();
  }
  output_of(recipe.preparation);
  const auto report = record(recipe.command, "--tool " + recipe.profiler);
  EXPECT_GT(cost_of(report, recipe.hot), 0U);
  EXPECT_GT(report["coverage"]["percent"], 80);
  EXPECT_EQ(output_of("find $TMPDIR -type f"), "");
}

INSTANTIATE_TEST_SUITE_P(
    Debian, RecordedRuntime,
    testing::Values(Recipe{"node", "node perf", ":", "node hot.js", "perf", "hotLoop"},
                    Recipe{"java", "javac perf", "javac Hot.java", "java Hot", "perf", "hotLoop"},
                    Recipe{"mono", "mcs mono valgrind", "mcs Hot.cs", "mono Hot.exe", "callgrind",
                           "HotLoop"},
                    Recipe{"lli", "clang lli valgrind", "clang -O1 -g -emit-llvm -c kernels.c",
                           "lli kernels.bc", "callgrind", "hot_loop"},
                    Recipe{"pypy", "pypy3 valgrind", ":", "pypy3 hot.py", "callgrind", "hot_loop"},
                    Recipe{"php", "php valgrind", ":", "php hot.php", "callgrind", "hot_loop"},
                    Recipe{"erlang", "escript perf", ":", "escript hot.erl", "perf", "hot_loop"},
                    Recipe{"luajit", "luajit google-pprof", "sed -i s/20000/500000/ hot.lua",
                           "luajit hot.lua", "cpu", "hot.lua"}),
    [](const testing::TestParamInfo<Recipe>& one) { return one.param.name; });

}  // namespace
}  // namespace jitfix::test
