#include "support/callgrind_model.h"
#include "support/case.h"

namespace jitfix::test {
namespace {

using RealFiles = Case;

TEST_F(RealFiles, PerfsTabsMayBeSpacesBehindATimeStamp) {
  enter("perf-tabs-expanded");
  output_of("sed 's/^/2026-01-31T12:00:00.1234567Z /' spaces.txt >stamped.txt");
  for (const std::string text : {"tabs.txt", "spaces.txt", "stamped.txt"}) {
    EXPECT_EQ(hottest(fix(text + " -s s.ranges")), (Costs{{"leaf", 1}})) << text;
    EXPECT_THAT(read("out"), HasSubstr("7f0000000010 caller+0x10")) << text;
  }
}

TEST_F(RealFiles, ColouredFramesAreNamed) {
  enter("ansi-log");
  for (const std::string log : {"some.log", "all.log"}) {
    EXPECT_EQ(fix(log + " -s symbols.ranges")["coverage"]["named"], 3) << log;
    EXPECT_EQ(count_in_output("[?]{3}"), 0U);
  }
}

TEST_F(RealFiles, AListOfSymbolsMayHaveAnyEverydayForm) {
  enter("typed-symbols");
  write("semicolons.txt",
        "start;end;name\r\n\"4852000\";\"485200f\";\"leaf\"\r\n485200f;4852019;tail;\r\n;;\r\n");
  write("remarks.txt",
        "Start,End,Name,Remarks\n4852000,485200f,leaf,hot\n485200f,4852019,\"tail\",\n");
  for (const std::string list :
       {"remarks", "csv", "dash", "fourcol", "nm", "numbered", "semicolons"}) {
    EXPECT_EQ(hottest(fix("p --strict -s " + list + ".txt")), (Costs{{"leaf", 1}, {"tail", 2}}))
        << list;
  }
  EXPECT_EQ(hottest(fix("p -s quoted.txt")), (Costs{{"leaf", 1}, {"tail(\"a\")", 2}}));
  const auto torn = fix("p2 -s torn.txt");
  EXPECT_EQ(hottest(torn), (Costs{{"leaf", 1}}));
  EXPECT_THAT(torn["warnings"].dump(), HasSubstr("line 2: its size of 75,825,137 bytes is absurd"));
}

TEST_F(RealFiles, EveryKindOfGzipAndZstdIsRead) {
  enter("compression");
  for (const std::string file : {"padded.gz", "long.zst", "pzstd.zst"}) {
    EXPECT_EQ(hottest(fix(file + " --strict -s jit.ranges")), (Costs{{"hot_loop", 1}})) << file;
  }
}

TEST_F(RealFiles, AnotherCompressionIsCalledByItsName) {
  enter("massif-bzip2");
  EXPECT_THAT(jitfix("massif.out.77.bz2 -s sym.map"), ExitsWith(1, "compressed with bzip2"));
  write("massif.xz",
        "\xfd"
        "7zXZ");
  EXPECT_THAT(jitfix("massif.xz -s sym.map"), ExitsWith(1, "compressed with xz"));
}

TEST_F(RealFiles, ValgrindCopiesArgumentsInAnyEncoding) {
  enter("valgrind-raw-bytes");
  for (const char* arguments : {"dhat.out -s dhat.ranges", "vg.xml -s xml.ranges"}) {
    fix(arguments);
    EXPECT_THAT(read("out"), testing::AllOf(HasSubstr("allocator"), HasSubstr("\xe9")));
  }
}

TEST_F(RealFiles, AnUndefinedCallgrindNameIsAWarning) {
  enter("callgrind-undefined-id");
  EXPECT_THAT(fix("in.callgrind -s sym.map")["warnings"].dump(), HasSubstr("has not been defined"));
  const CallgrindModel model(read("out"));
  EXPECT_EQ(model.self_costs(), (Costs{{"alpha", 30}}));
  EXPECT_EQ(model.totals.at(0), 37U);
}

TEST_F(RealFiles, AJavaCpuProfileHasItsNamesAlready) {
  enter("pprof-java-cpu");
  write("low.map", "0x1 0x10 f\n");
  fix("in.cpu -s sym.map -s low.map");
  EXPECT_EQ(read("out"), read("in.cpu"));
}

TEST_F(RealFiles, AnXtreeHasNoAddresses) {
  enter("valgrind-xtree");
  EXPECT_THAT(fix("xt.kcg -s jit.ranges")["warnings"].dump(),
              testing::AllOf(HasSubstr("--xtree-memory-file=NAME.ms"), Not(HasSubstr("--base"))));
}

TEST_F(RealFiles, AssemblyIsNoProfile) {
  enter("not-a-profile");
  EXPECT_THAT(jitfix("x.s -s f.sym"), ExitsWith(1, "not a profile"));
}

}  // namespace
}  // namespace jitfix::test
