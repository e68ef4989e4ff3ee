#include "support/case.h"
#include "support/jitdump_builder.h"
#include "support/perf_data_builder.h"

namespace jitfix::test {
namespace {

/// Rarer forms of files, which look like the usual ones and mean something else.
using Variants = Case;

TEST_F(Variants, AnOldHeaptrackStoresReturnAddresses) {
  enter("old-heaptrack");
  rewrite_and_check("heaptrack.txt", "jit.ranges");
  EXPECT_THAT(read("out"), testing::AllOf(HasSubstr("s caller\n"), Not(HasSubstr("neighbour"))));
}

TEST_F(Variants, HeaptrackCallsCodeInAnArrayAfterTheArray) {
  write("profile", "v 10400 3\ns 2 vm\ns 4 code\ni 404100 1 2\nt 1 0\na 28 1\n+ 0\n");
  write("symbols", "404100 10 make_list\n");
  rewrite_and_check("profile", "symbols");
  EXPECT_EQ(hottest(fix("profile -s symbols")), (Costs{{"make_list", 0x28}}));
}

TEST_F(Variants, MonosDumpMisstatesTheSizeOfItsHeader) {
  std::string dump = JitdumpBuilder({.version = 2}).load(1, 0x41a01000, 0x40, "Spin").bytes;
  dump[8] = 8;
  EXPECT_EQ(rewrite("0x41a01010 7\n", dump), "Spin 7\n");
}

TEST_F(Variants, ADumpWithShiftedFieldsIsRefused) {
  std::string body;
  for (const std::uint64_t field : {7UL, 7UL, 0x7f5500001100UL, 0x7f5500001100UL, 0x40UL, 1UL}) {
    put(body, field, 8);
  }
  write("dump",
        JitdumpBuilder().record(0, 1, body + "parse_row" + '\0' + std::string(0x40, '\x90')).bytes);
  write("stacks", "0x7f5500001110 5\n");
  EXPECT_THAT(jitfix("stacks -s dump"), ExitsWith(1, "dump"));
}

TEST_F(Variants, JavaScriptCoresDumpIsFoundBesideTheProfile) {
  write("jit-9-7.dump", JitdumpBuilder().load(1, 0x7f9900001000, 0x40, "tally").bytes);
  write("perf.data", PerfDataBuilder()
                         .mmap({7}, 1, 0x7f9900001000, 4096)
                         .mmap({7, 9}, 1, 0x7f9a00000000, 4096, path_of("jit-9-7.dump"))
                         .sample({7}, 5, {0x7f9900001010})
                         .bytes());
  EXPECT_EQ(hottest(fix("perf.data")), (Costs{{"tally", 1}}));
}

TEST_F(Variants, TheOldestHeapTitleGivesTwiceThePeriod) {
  write("heap",
        "heap profile: 10: 640 [10: 640] @ heap/1048576\n10: 640 [10: 640] @ 0x7f0000001010\n\n"
        "MAPPED_LIBRARIES:\n7f0000000000-7f0000010000 rwxp 00000000 00:00 0\n");
  write("symbols", "7f0000001000 40 small\n");
  // 640 / (1 - exp(-64 / 524288))
  EXPECT_NEAR(static_cast<double>(hottest(fix("heap -s symbols"))["small"]), 5'243'200, 2);
  write("symbols", "7f0000001000 40 gr\xfc\xdf\n");
  fix("heap -s symbols --to pprof");
  EXPECT_THAT(read("out"), HasSubstr("gr\\xfc\\xdf")) << "profile.proto holds only UTF-8";
}

}  // namespace
}  // namespace jitfix::test
