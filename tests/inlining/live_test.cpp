#include <re2/re2.h>

#include "support/callgrind_model.h"
#include "support/case.h"

namespace jitfix::test {
namespace {

class LiveInlining : public Case {
 protected:
  static std::string agent() {
    return (fs::path(JITFIX_PROGRAM).parent_path() / "libjitfix-java.so").string();
  }

  static constexpr const char* kPerf = "perf record -q -N --no-bpf-event -e cpu-clock:u -k mono ";
};

TEST_F(LiveInlining, JavasLoopLiesInItsCalleeOnTheRightLines) {
  REQUIRE_TOOLS("javac valgrind");
  output_of("javac -d . " + quote(testdata("inlining/java/Inline.java")));
  output_of(
      "valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=profile java -Xbatch "
      "-XX:+UseSerialGC -XX:-TieredCompilation -XX:LoopUnrollLimit=0 -agentpath:" +
      agent() + " Inline 10000");
  fix("profile --inlines functions");
  // Nearly all of the ten million iterations run in compiled code.
  std::map<std::string, double> instructions;
  for (const auto& line : CallgrindModel(read("out")).lines) {
    if (contains(line.function, " Inline.")) {
      instructions[fmt::format("{} {}:{}", split(line.function, '\'')[0], line.file, line.line)] +=
          static_cast<double>(line.cost) / 1e7;
    }
  }
  for (const auto& [line, count] : {std::pair{4, 3}, {5, 3}, {7, 4}}) {
    EXPECT_NEAR(instructions[fmt::format("long Inline.mix(long) (inlined) Inline.java:{}", line)],
                count, 0.1);
  }
  EXPECT_NEAR(instructions["long Inline.run(int, long) Inline.java:12"], 3, 0.1);
  EXPECT_NEAR(instructions["long Inline.run(int, long) Inline.java:14"], 1, 0.1);
}

class JavasPositions : public LiveInlining {
 protected:
  void SetUp() override {
    REQUIRE_TOOLS("javac");
    output_of("javac -d . " + quote(project_file("tests/live/programs/Caller.java")));
  }

  /// Compiles only `Caller.call`, and returns what the program prints.
  std::string run(const std::string& flags = "") const {
    return output_of(
        "rm -f jit-*.ranges && java -Xcomp -XX:TieredStopAtLevel=1 -XX:-Inline "
        "-XX:CompileCommand=quiet "
        "-XX:CompileCommand=compileonly,Caller::call -agentpath:" +
        agent() + "=. " + flags + " Caller");
  }

  /// Those of the call, as the bytes that each covers.
  std::vector<std::string> sizes_at_line(int line) const {
    return split(output_of(fmt::format(
        "grep '^#+p .*:{}$' jit-*.ranges | while read _ a b _; do echo $((0x$b - 0x$a)); done",
        line)));
  }
};

TEST_F(JavasPositions, OfTwoLinesThatBeginTogetherTheOneInTheStackTraceCounts) {
  // As Groovy's compiler may have it: line 11 begins at bytecode 0, like line 10, and not at 3.
  using std::string_literals::operator""s;
  write("Caller.class",
        replace_all(read("Caller.class"), "\0\x0a\0\x03\0\x0b"s, "\0\x0a\0\0\0\x0b"s));
  ASSERT_THAT(output_of("javap -l Caller"), HasSubstr("line 11: 0"));
  ASSERT_EQ(run(), "10\n");
  EXPECT_THAT(sizes_at_line(10), testing::Not(testing::IsEmpty()));
}

TEST_F(JavasPositions, ThoseOfCallsAloneDoNotCoverTheCodeBeforeThem) {
  run();
  EXPECT_THAT(sizes_at_line(10), testing::Contains(testing::Ne("1")));
  run("-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:-DebugNonSafepoints");
  EXPECT_THAT(sizes_at_line(10), testing::AllOf(testing::Contains("1"), testing::Each("1")));
}

TEST_F(LiveInlining, JavaThatFreesItsCodeHasEachSampleInItsGeneration) {
  REQUIRE_TOOLS("javac");
  REQUIRE_PERF();
  output_of("javac -d . " + quote(project_file("tests/live/programs/Churn.java")));
  const std::string windows = output_of(std::string(kPerf) +
                                        "java -Xbatch -XX:+UseSerialGC -XX:CompileCommand=quiet "
                                        "-XX:CompileCommand=exclude,Churn::main -agentpath:" +
                                        agent() + "=. Churn");
  EXPECT_THAT(output_of("cat jit-*.ranges"), HasSubstr("#+u "));
  EXPECT_GT(fix("perf.data")["coverage"]["percent"], 99);
  const std::vector<std::string> samples =
      split(output_of("perf script -i out --ns -F time,ip,sym"));
  for (const std::string& window : split(windows)) {
    const std::vector<std::string> cells = split(window, ' ');
    std::size_t own = 0;
    for (const std::string& line : samples) {
      std::string time;
      std::string generation;
      if (!RE2::PartialMatch(line, R"((\d+\.\d+): .*Generated(.).*applyAsLong)", &time,
                             &generation)) {
        continue;
      }
      const bool is_inside =
          Extent{std::stoull(cells.at(1)), std::stoull(cells.at(2))}.contains(*parse_seconds(time));
      EXPECT_EQ(is_inside, generation == cells.at(0)) << line;
      own += is_inside ? 1 : 0;
    }
    EXPECT_GT(own, 20U) << window;
  }
}

TEST_F(LiveInlining, TheAgentAttachesAndNeverStopsTheVm) {
  REQUIRE_TOOLS("javac jcmd");
  output_of("javac -d . " + quote(testdata("inlining/java/Inline.java")));
  EXPECT_THAT(sh("java -agentpath:" + agent() + "=absent Inline 100"),
              ExitsWith(0, "cannot write the symbol file"));
  output_of(
      "java -XX:+PrintCompilation Inline 100000000 >log & until grep -q Inline::run log; do sleep "
      "0.1; done; jcmd $! JVMTI.agent_load " +
      agent() + " $PWD; kill $!");
  EXPECT_THAT(output_of("cat jit-*.ranges"),
              testing::AllOf(HasSubstr("#+t 0\n"), HasSubstr(" Interpreter\n"),
                             HasSubstr(" long Inline.run(int, long)\n")));
}

TEST_F(LiveInlining, NodesCalleeHasItsOwnFileAndLine) {
  REQUIRE_TOOLS("node");
  REQUIRE_PERF();
  output_of("cp " + quote(testdata("cases/node-inlined-wrong-file")) +
            "/*.js . && sed -i s/300/3000/ app.js");
  for (const std::string dump : {"", "--perf-prof"}) {
    output_of(fmt::format("rm -f *.log *.dump; {}node --log-code {} app.js", kPerf, dump));
    const auto report = fix("perf.data");
    EXPECT_EQ(report["symbols"].size(), dump.empty() ? 1U : 2U);
    EXPECT_THAT(report["coverage"]["inlined"][0]["name"].dump(),
                testing::ContainsRegex("JS:mix .*/lib.js:9"));
    // perf report would look up the lines of Node's own code too, which takes a minute.
    EXPECT_THAT(output_of("perf script -i out --dsos jit.so -F ip,srcline | grep js: | sort | uniq "
                          "-c | sort -rn | sed -n 1p"),
                testing::ContainsRegex("lib.js:1[01]"));
  }
}

}  // namespace
}  // namespace jitfix::test
