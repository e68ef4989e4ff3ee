#include <fmt/format.h>

#include "support/callgrind_model.h"
#include "support/pprof_viewers.h"
#include "support/text.h"

namespace jitfix::test {
namespace {

/// See tiny_jit.c for the arithmetic.
Costs instructions_of_100_rounds() {
  return {{"dispatch", 40'600},   {"inner_loop", 200'500}, {"tail_called", 60'200},
          {"first_half", 10'100}, {"second_half", 14'200}, {"make_buffer", 35}};
}

class TinyJit : public Sandbox {
 protected:
  void SetUp() override {
    if (output_of("uname -m") != "x86_64\n") GTEST_SKIP() << "the sample JITs make x86-64 code";
    REQUIRE_TOOLS("cc valgrind");
  }

  void compile(const std::string& program, const std::string& flags = "") const {
    output_of(fmt::format("cc -O1 -fno-omit-frame-pointer -I{} -o jit {} {}",
                          quote(project_file("src/emit")),
                          quote(project_file("tests/live/programs") / program), flags));
  }

  /// Records with `environment`, and rewrites `profile` to `out`.
  void record_with(const std::string& environment, const std::string& rounds,
                   const std::string& profile) const {
    compile("tiny_jit.c");
    output_of(fmt::format("JITFIX_DIR=. {} ./jit {} && jitfix {} -s jit-*.ranges -o out",
                          environment, rounds, profile));
  }
};

TEST_F(TinyJit, CallgrindCountsWhatArithmeticSays) {
  compile("tiny_jit.c");
  for (const char* flags : {"--collect-jumps=yes", "--compress-strings=no --compress-pos=no",
                            "--mangle-names=no --compress-strings=no --separate-callers=1",
                            "--separate-callers=3 --dump-bb=yes --cache-sim=yes"}) {
    SCOPED_TRACE(flags);
    output_of(fmt::format(
        "valgrind -q --tool=callgrind --callgrind-out-file=profile --dump-instr=yes {} ./jit 100",
        flags));
    ASSERT_THAT(jitfix("profile -o out --strict"), succeeds());
    const CallgrindModel model(read("out"));
    EXPECT_EQ(model.self_costs(), instructions_of_100_rounds());
    EXPECT_EQ(model.call_counts(), (Costs{{"dispatch -> inner_loop", 100},
                                          {"dispatch -> tail_called", 100},
                                          {"first_half -> second_half", 100}}));
    EXPECT_EQ(model.inclusive_costs().at("dispatch"), 100U * (406 + 2005 + 602));
  }
}

TEST_F(TinyJit, BothRoutesToCachegrindSuitItsTools) {
  compile("tiny_jit.c");
  output_of(
      "valgrind -q --tool=cachegrind --cache-sim=yes --cachegrind-out-file=profile ./jit 100 &&"
      "valgrind -q --tool=callgrind --dump-instr=yes --skip-plt=no --cache-sim=yes "
      "--callgrind-out-file=companion ./jit 100 &&"
      "jitfix profile --companion companion -o split && jitfix companion --to cachegrind -o "
      "converted");
  for (const char* route : {"split", "converted"}) {
    const Result result =
        sh(fmt::format("cg_merge -o twice {0} {0} >/dev/null 2>&1 && cg_diff {0} twice >difference "
                       "&& cg_annotate --auto=no difference",
                       route));
    EXPECT_EQ(result.err, "") << route;
    EXPECT_THAT(result.out, testing::ContainsRegex("200,[0-9]{3} [^\n]*inner_loop")) << route;
    EXPECT_EQ(sh(fmt::format("cg_annotate --auto=no {}", route)).err, "");
  }
  EXPECT_EQ(CallgrindModel(read("converted")).self_costs("").at("inner_loop"), 200'500U);
}

TEST_F(TinyJit, MemcheckNamesTheCulprit) {
  compile("tiny_jit.c");
  EXPECT_THAT(
      output_of("valgrind --log-file=log ./jit 1 overrun && jitfix log -o -"),
      testing::ContainsRegex("Invalid read of size 8\n[=0-9]+ +at 0x[0-9A-F]+: make_buffer\n"));
}

TEST_F(TinyJit, LibprofilerShowsTheHottestLoop) {
  REQUIRE_TOOLS("go google-pprof");
  record_with("CPUPROFILE=cpu CPUPROFILE_FREQUENCY=1000 LD_PRELOAD=libprofiler.so.0", "1000000",
              "cpu");
  for (const char* viewer : {"go", "google-pprof ./jit"}) {
    Top shown(output_of(top_command(viewer, path_of("out"), false)));
    EXPECT_GT(shown.flat["inner_loop"], total(shown.flat) / 3) << viewer;
  }
}

TEST_F(TinyJit, TcmallocShowsWhoAllocated) {
  REQUIRE_TOOLS("go google-pprof");
  record_with("HEAPPROFILE=heap LD_PRELOAD=libtcmalloc.so.4", "1", "heap.0001.heap");
  for (const char* viewer : {"go", "google-pprof ./jit"}) {
    EXPECT_EQ(Top(output_of(top_command(viewer, path_of("out"), true))).cumulative["make_buffer"],
              5U * 4096)
        << viewer;
  }
}

TEST_F(TinyJit, PerfsTimesTellReusedAddressesApart) {
  REQUIRE_PERF();
  compile("dump_jit.c");
  output_of("perf record -q -N -e cpu-clock -k mono -g ./jit 12 50000000");
  const std::string leaves = " | grep -A1 cpu-clock | grep -o 'function_[0-9]*'";
  const std::string named = output_of("perf script --ns -i perf.data | jitfix -" + leaves);
  EXPECT_THAT(named, HasSubstr("function_11"));
  EXPECT_EQ(named, output_of("perf --buildid-dir cache inject --jit -i perf.data -o injected && "
                             "perf script -i injected" +
                             leaves));
}

TEST_F(TinyJit, TheHeaderCopesWithThreadsAndFork) {
  compile("busy_logger.c", "-std=c99 -Wall -Wextra -Werror -pthread");
  const std::vector<std::string> processes =
      split_words(split(output_of("JITFIX_DIR=. ./jit")).at(0));
  for (const auto& [process, last] :
       {std::pair{processes.at(0), "parent"}, {processes.at(1), "child"}}) {
    const std::vector<std::string> lines =
        split(output_of("grep -v '^#+t [1-9]' jit-" + process + ".ranges"));
    ASSERT_EQ(lines.size(), 2002U);
    EXPECT_THAT(lines,
                testing::Contains(testing::MatchesRegex("0x[0-9a-f]+ 0x[0-9a-f]+ from a thread"))
                    .Times(2000));
    EXPECT_THAT(lines[2000], testing::EndsWith(" two\\nlines"));
    EXPECT_THAT(lines[2001], testing::EndsWith(last));
  }
  output_of("c++ -fsyntax-only -Wall -Werror -x c++ " + quote(project_file("src/emit/jitfix.h")));
}

TEST_F(TinyJit, TheHeaderListsAFunctionOnceForEachRange) {
  REQUIRE_TOOLS("addr2line");
  compile("position_logger.c", "-std=c99 -Wall -Wextra -Werror -pthread");
  output_of("JITFIX_DIR=. ./jit && jitfix -s jit-*.ranges --emit-elf jit.elf");
  EXPECT_EQ(output_of("grep -c '^#+f' jit-*.ranges"), fmt::format("{}\n", 2 * (1 + 300 + 300)));
  std::string addresses;
  std::string expected;
  for (int range = 1; range <= 2; ++range) {
    for (int n = 0; n < 300; ++n) {
      addresses += fmt::format(" {:x}", (range << 16) + n);
      expected += fmt::format("inner\n{0}.{1}:{2}\n{0}.{1}\na.toy:{3}\nouter\na.toy:{4}\n", range,
                              n, 2000 + n, 1000 + n, n + 1);
    }
  }
  EXPECT_EQ(output_of("addr2line -sfi -e jit.elf" + addresses), expected);
}

}  // namespace
}  // namespace jitfix::test
