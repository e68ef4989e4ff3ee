#include <fmt/format.h>

#include "support/sandbox.h"

namespace jitfix::test {
namespace {

using testing::ContainsRegex;

class FaultyJit : public Sandbox {
 protected:
  void SetUp() override {
    if (output_of("uname -m") != "x86_64\n") GTEST_SKIP() << "the sample JITs make x86-64 code";
    REQUIRE_TOOLS("clang");
  }

  void compile(const std::string& flags = "") const {
    output_of(fmt::format("clang -g {} -I{} -o jit {}", flags, quote(project_file("src/emit")),
                          quote(project_file("tests/live/programs/faulty_jit.c"))));
  }

  /// Clang 14's sanitizers cannot start in some of the layouts that newer kernels choose.
  std::string filtered(const std::string& fault) const {
    return sh("setarch -R ./jit " + fault + " 2>&1 | jitfix - --min-certain 100").out;
  }
};

TEST_F(FaultyJit, AddressSanitizerNamesAUseAfterFree) {
  compile("-fsanitize=address");
  const std::string report = filtered("use-after-free");
  EXPECT_THAT(
      report,
      ContainsRegex(
          "READ of size 8.* in js_use\n.*freed by.* in js_drop\n.*allocated by.* in js_make\n"));
  EXPECT_THAT(report, Not(HasSubstr("<unknown module>")));
  EXPECT_THAT(filtered("crash"),
              ContainsRegex("#0 0x[0-9a-f]+ in js_load\n.*SUMMARY: [^\n]* in js_load"));
}

TEST_F(FaultyJit, ThreadSanitizerNamesACrash) {
  compile("-fsanitize=thread");
  EXPECT_THAT(filtered("crash"), ContainsRegex("#0 js_load <null> \\(0x"));
}

TEST_F(FaultyJit, GlibcsBacktraceGetsItsName) {
  compile();
  EXPECT_THAT(output_of("JITFIX_DIR=. ./jit backtrace >trace && jitfix trace -s jit-*.ranges -o -"),
              HasSubstr("\n[jit](js_use+0x6) [0x"));
}

TEST_F(FaultyJit, HeaptrackShowsWhoLeaks) {
  REQUIRE_TOOLS("heaptrack heaptrack_print zstd");
  compile();
  output_of(
      "JITFIX_DIR=. heaptrack ./jit leak && jitfix heaptrack.jit.* -s jit-*.ranges --min-certain "
      "100");
  const auto leaks = [&](const std::string& file) {
    return output_of("heaptrack_print -l1 -a0 -p0 -T0 " + file +
                     " 2>&1 | sed -n '/MEMORY LEAKS/,$p'");
  };
  EXPECT_THAT(leaks("fixed.heaptrack.*"),
              ContainsRegex("40B leaked over 1 calls from:\n +js_make\n +in \\[jit\\]\n +main\n"));
  const auto listing = [&](const std::string& file) {
    return output_of("heaptrack_print " + file +
                     R"( | sed '1d; s/js_make\|0x[0-9a-f]*$/X/; s/in \[jit\]/in ?\?/')");
  };
  EXPECT_EQ(listing("fixed.heaptrack.*"), listing("heaptrack.jit.*"));
}

TEST_F(FaultyJit, GdbNamesAFrameOfACoreFile) {
  REQUIRE_TOOLS("gdb");
  compile();
  const std::string gdb = "gdb -nx -batch -iex 'set debuginfod enabled off' ";
  output_of("JITFIX_DIR=. " + gdb + "-ex 'run crash' -ex 'generate-core-file core' ./jit");
  EXPECT_THAT(output_of(gdb + "-ex bt ./jit core >trace; jitfix trace -s jit-*.ranges -o -"),
              ContainsRegex("#0  0x[0-9a-f]+ in js_load \\(\\)\n"));
  EXPECT_THAT(output_of("jitfix -s jit-*.ranges --emit-elf jit.so && " + gdb +
                        "-ex 'add-symbol-file jit.so' -ex bt ./jit core"),
              ContainsRegex("#0  0x[0-9a-f]+ in js_load \\(\\)\n#1  0x[0-9a-f]+ in main "));
}

}  // namespace
}  // namespace jitfix::test
