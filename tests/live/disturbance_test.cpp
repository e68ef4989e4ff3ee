#include "live/recording.h"
#include "support/callgrind_model.h"

namespace jitfix::test {
namespace {

class Awkward : public Record {
 protected:
  void SetUp() override {
    REQUIRE_TOOLS("cc valgrind google-pprof");
    output_of("cc -O1 -pthread awkward.c -o awkward && cc interrupt.c -o interrupt");
  }
};

class Undisturbed : public Awkward, public testing::WithParamInterface<std::string> {
 protected:
  /// All that can be seen of a command, in which `@` stands for where `record` goes.
  std::string observe(const std::string& command, const std::string& recorder) const {
    const Result result =
        sh("rm -rf here; mkdir here; cd here; " + replace_all(command, "@", recorder));
    std::string seen = fmt::format("status {}\n{}\n", result.status, result.out);
    for (const std::string& line : split(result.err)) {
      if (!line.starts_with("jitfix: ")) seen += line + "\n";
    }
    return seen + output_of("find here -type f -printf '%p %s\n'");
  }

  void expect_same(const std::string& command) const {
    const std::string alone = observe(command, "");
    EXPECT_EQ(observe(command, "jitfix record -q -o ../out --tool " + GetParam() + " --"), alone)
        << command;
    EXPECT_THAT(sh("rm out"), succeeds()) << command;
  }
};

TEST_P(Undisturbed, AProgramDoesWhatItDoesAlone) {
  if (GetParam() == "perf") {
    REQUIRE_PERF();
  }
  for (const char* command :
       {"@ ../awkward fork", "@ ../awkward exec", "@ ../awkward close", "@ ../awkward chdir",
        "@ ../awkward cancel", "@ ../awkward cookie", "echo in | @ ../awkward stdin",
        "SLURM_JOB_ID=7 SLURM_PROCID=0 PMIX_RANK=3 @ ../awkward nothing",
        "@ bash -c 'for ((i = 0; i < 9000; i++)); do :; done; exec ../awkward nothing'",
        "../interrupt key 0 @ ../awkward signals", "../interrupt key 0 @ ../awkward wait",
        "../interrupt process 1 @ ../awkward signals", "../interrupt group 1 @ ../awkward signals",
        "../interrupt process 10 @ ../awkward signals"}) {
    expect_same(command);
  }
  expect_same("rm -f ../stop; @ ../awkward daemon; touch ../stop");
  // gperftools' unwinder keeps a pipe open.
  if (GetParam() == "callgrind" || GetParam() == "perf") expect_same("@ ../awkward descriptors");
  if (GetParam() == "cpu") expect_same("@ ../awkward sigprof");
}

TEST_P(Undisturbed, ASanitizedProgramRunsOrIsRefusedBeforehand) {
  REQUIRE_PERF();
  output_of("gcc -fsanitize=address -pthread awkward.c -o sanitized");
  if (GetParam() == "perf" || GetParam() == "cpu") return expect_same("@ ../sanitized nothing");
  const Result result = jitfix("record --tool " + GetParam() + " -- ./sanitized nothing");
  EXPECT_THAT(result, ExitsWith(1, "was built with a sanitizer"));
  EXPECT_EQ(result.out, "");
}

INSTANTIATE_TEST_SUITE_P(Record, Undisturbed, testing::Values("callgrind", "perf", "cpu", "heap"),
                         [](const auto& one) { return one.param; });

TEST_F(Awkward, LinesThatEndInFputcAreExactEvenAfterTheEnvironmentIsCleared) {
  const auto report = record("./awkward clearenv reuse");
  EXPECT_EQ(hottest(report), (Costs{{"early", 2002}, {"late", 4002}}));
  EXPECT_EQ(declared(report), 0U);
}

TEST_F(Awkward, ALineThatTheLibraryMissesIsNamedOrElseShared) {
  EXPECT_EQ(hottest(record("./awkward dup")), (Costs{{"early", 2002}, {"late", 4002}}));
  EXPECT_EQ(hottest(record("./awkward dup reuse")), (Costs{{"late | early", 6004}}));
  REQUIRE_PERF();
  const auto report = record("env TURNS=50000000 ./awkward dup reuse", "--tool perf");
  EXPECT_EQ(report["coverage"]["shared"], report["coverage"]["anonymous"]);
}

TEST_F(Awkward, UnderPerfTheTimesOfAMapsLinesTellItsFunctionsApart) {
  REQUIRE_PERF();
  const auto report = record("env TURNS=100000000 ./awkward nothing reuse", "--tool perf");
  EXPECT_EQ(declared(report), 0U);
  EXPECT_GT(cost_of(report, "early"), 0U);
  EXPECT_GT(cost_of(report, "late"), 0U);
}

TEST_F(Awkward, AMapThatIsWrittenAtTheExitNamesWhatRanBefore) {
  REQUIRE_PERF();
  const auto report = record("env TURNS=50000000 ./awkward list-at-exit", "--tool perf");
  EXPECT_GT(cost_of(report, "early"), 0U);
  EXPECT_EQ(report["coverage"]["named"], report["coverage"]["anonymous"]);
}

TEST_F(Awkward, AForkedChildHasWhatItInheritedAndWhatItAddsToItsParentsMap) {
  record("./awkward fork");
  // Callgrind's child begins with a copy of its parent's costs.
  EXPECT_EQ(CallgrindModel(read(split(output_of("ls [0-9]*.out")).at(0))).self_costs(),
            (Costs{{"early", 2002 + 6002}, {"childs", 8002}}));
}

TEST_F(Awkward, NoNameSurvivesAnExec) {
  EXPECT_EQ(hottest(record("./awkward spawn")), (Costs{{"early", 2002}, {"late", 4002}}));
  EXPECT_EQ(sh("ls [0-9]*.out").out, "");
}

TEST_F(Awkward, CtrlCLeavesACpuProfileWithNames) {
  EXPECT_THAT(sh("TURNS=900000000 ./interrupt key 0 jitfix record --tool cpu -- ./awkward wait"),
              ExitsWith(130, " early\n"));
}

TEST_F(Awkward, ALostOrPartialProfileIsExplained) {
  EXPECT_THAT(jitfix("record -- ./awkward killed"), ExitsWith(137, "died at once (Killed)"));
  EXPECT_THAT(sh("mkdir here; cd here; jitfix record -- ../awkward daemon; touch ../stop"),
              ExitsWith(0, "will go on, as a daemon does"));
}

TEST_F(Awkward, BadPathsAreRefusedBeforeTheRun) {
  write("job.sh", "touch ran");
  for (const char* options :
       {"-o job.sh", "-o ./job.sh", "--report job.sh", "--emit-elf job.sh", "-o absent/out", "-o .",
        "--report job.sh/report", "-o a --report a", "--tool-option=--callgrind-out-file=a"}) {
    EXPECT_NE(jitfix(fmt::format("record {} -- sh job.sh", options)).status, 0) << options;
    EXPECT_FALSE(exists("ran")) << options;
  }
  EXPECT_EQ(read("job.sh"), "touch ran");
  EXPECT_THAT(jitfix("record -o awkward -- ./awkward nothing"), ExitsWith(2, "the command names"));
}

}  // namespace
}  // namespace jitfix::test
