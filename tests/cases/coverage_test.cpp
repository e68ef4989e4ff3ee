#include "support/case.h"

namespace jitfix::test {
namespace {

using MissedNames = Case;

TEST_F(MissedNames, AStackCountsByItsInnermostAnonymousFrame) {
  enter("caller-only");
  EXPECT_EQ(fix("perf.txt -s other.map")["coverage"]["percent"], 0);
  EXPECT_GT(fix("heaptrack.folded -s perf-10139.map")["coverage"]["percent"], 99.9);
}

TEST_F(MissedNames, NativeStartCodeAndPltAreNoJitCode) {
  enter("coverage-native-plt");
  EXPECT_THAT(jitfix("callgrind.out.* --min-coverage 98"), succeeds());
  write("other.ranges", "0x5000000 0x5000010 f\n");
  for (const std::string part : {"1", "2", "3"}) {
    EXPECT_EQ(fix("callgrind.out.23897." + part + " -s other.ranges")["coverage"]["percent"], 0);
  }
  output_of("rm jit-23897.ranges");
  EXPECT_EQ(fix("callgrind.out.23897 --strict")["coverage"]["anonymous"], 0) << "needs no symbols";
  EXPECT_THAT(jitfix("callgrind.out.23897.1"), ExitsWith(1, "found no symbol file"));
}

TEST_F(MissedNames, StartCodeIsNativeHoweverCallgrindScattersIt) {
  const auto anonymous_cost = [&](const std::vector<std::string>& blocks) {
    std::string profile = "creator: callgrind-3.24.0\npositions: instr\nevents: Ir\n";
    for (const std::string& lines : blocks) {
      profile += "ob=libc.so.6\nfn=main\n0x27280 50\nob=???\nfn=0x0000000000109000\n" + lines;
    }
    write("profile", profile);
    write("symbols", "0x50000000 0x50000010 f\n");
    return fix("profile -s symbols")["coverage"]["anonymous"].get<int>();
  };
  const std::string first = "0x109000 1\n+4 1\n+7 1\n+3 1\n";
  const std::string last = "0x109012 1\n+4 1\n";
  EXPECT_EQ(anonymous_cost({first + last}), 0);
  EXPECT_EQ(anonymous_cost({first, last}), 0);
  EXPECT_EQ(anonymous_cost({last, first}), 0);
  EXPECT_EQ(anonymous_cost({last}), 2);
  EXPECT_EQ(anonymous_cost({first, last, "0x109020 1\n+2 1\n+2 1\n"}), 9);
  const std::string call = "0x109030 1\ncob=libc.so.6\ncfn=puts\ncalls=1 0x100\n* 9\n";
  EXPECT_EQ(anonymous_cost({call}), 0);
  EXPECT_EQ(anonymous_cost({call, "0x109040 8\n", "0x109050 8\n"}), 17);
}

TEST_F(MissedNames, ASampledHeapProfileIsScaled) {
  enter("jemalloc-sampled-bytes");
  const Costs bytes = hottest(fix("in.heap -s sym.map"));
  EXPECT_NEAR(static_cast<double>(bytes.at("alpha")) / static_cast<double>(total(bytes)), 0.926,
              0.0005);
}

TEST_F(MissedNames, FramesInAMemfdMayBeOffsetsOrAddresses) {
  enter("perf-new-memfd");
  for (const std::string text : {"perf-6.1.txt", "perf-6.12.txt", "perf-6.12-plain.txt"}) {
    const auto report = fix(text + " -s jit.ranges");
    EXPECT_EQ(report["coverage"]["percent"], 100) << text;
    EXPECT_GT(count_in_output("hot_loop"), 30U) << text;
  }
}

TEST_F(MissedNames, ACallerOutsideEveryMappingIsNamed) {
  enter("perf-unmapped-caller");
  fix("in.txt -s sym.map");
  EXPECT_THAT(read("out"), testing::ContainsRegex("alpha\\+0x4.*\n.* beta\\+0x4"));
}

TEST_F(MissedNames, BothEndsOfABranchAreNamed) {
  enter("perf-branch-source");
  EXPECT_EQ(hottest(fix("in.txt -s sym.map")), (Costs{{"alpha", 2}}));
  EXPECT_THAT(read("out"),
              testing::ContainsRegex(
                  "alpha\\+0x8 [^\n]*=> [^\n]*beta\\+0x0.*alpha\\+0x10 [^\n]*=> [^\n]*main"));
}

TEST_F(MissedNames, APhysicalAddressIsNotTheInstructions) {
  enter("perf-phys-addr");
  EXPECT_EQ(hottest(fix("perf.txt -s jit.ranges")), (Costs{{"hot_loop", 2}}));
}

TEST_F(MissedNames, TheBaseThatIsAdvisedHelps) {
  enter("pprof-rebased-jit");
  EXPECT_THAT(fix("in.pb.gz -s sym.map")["warnings"].dump(), HasSubstr("--base jit=ADDRESS"));
  EXPECT_EQ(hottest(fix("in.pb.gz -s sym.map --base jit=7f0000001000")), (Costs{{"alpha", 5}}));
}

TEST_F(MissedNames, CodeThatPprofJoinedToALibraryIsNamed) {
  enter("pprof-merged-mapping");
  EXPECT_EQ(hottest(fix("heap.pb.gz -s jit.ranges")), (Costs{{"hot", 100}}));
}

TEST_F(MissedNames, SymbolsMayCountFromTheirSectionInAnyElfType) {
  enter("elf-dyn-relative");
  EXPECT_EQ(hottest(fix("s.folded -s jit.o")), (Costs{{"hot", 5}}));
}

TEST_F(MissedNames, AllOfV8sTierMarksAreMerged) {
  enter("v8-osr-marker");
  EXPECT_EQ(hottest(fix("s.folded -s perf.map --merge-tiers")), (Costs{{"JS:work /a.js:1:14", 3}}));
}

TEST_F(MissedNames, EmittedCodeBeginsWithItsFirstInstruction) {
  REQUIRE_TOOLS("objdump");
  enter("emit-elf");
  for (const std::string dump : {"pad.dump", "v2.dump", "i386.dump"}) {
    fix("callgrind.out.7 --strict --emit-elf x -s " + dump);
    EXPECT_THAT(output_of("objdump -d x 2>&1 | grep -A1 '<hot>:'"), HasSubstr("push")) << dump;
  }
  EXPECT_THAT(output_of("objdump -f x"), HasSubstr("elf32-i386"));
}

}  // namespace
}  // namespace jitfix::test
