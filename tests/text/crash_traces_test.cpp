#include "live/recording.h"

namespace jitfix::test {
namespace {

using CrashTraces = Record;

/// `check_bounds` ends in its call, so it returns to the first byte of `never_called`.
TEST_F(CrashTraces, EachRuntimesCallerIsFoundBeforeItsReturnAddress) {
  enter("crash-traces");
  write("other.map", "7e0000001000 10 elsewhere\n");
  for (const std::string trace :
       {"node.txt", "hs_err.txt", "julia.txt", "coredump.txt", "rust.txt"}) {
    rewrite_and_check(trace, "code.map");
    EXPECT_EQ(output_of("grep -oE 'load_item|check_bounds|never_called' out | uniq"),
              "load_item\ncheck_bounds\n")
        << trace;
    EXPECT_EQ(output_of("grep -v 7f4a10002 out"), output_of("grep -v 7f4a10002 " + trace));
    EXPECT_EQ(jitfix(trace + " -s other.map --min-coverage 50").status, 3) << trace;
  }
}

TEST_F(CrashTraces, LlvmsHandlerIsNamed) {
  REQUIRE_TOOLS("clang lli");
  write("crash.c",
        "int read_cell(int* cell) { return *cell; }\nint main() { return read_cell(0); }\n");
  output_of(
      "clang -g -c -emit-llvm crash.c; JITDUMPDIR=$PWD lli --jit-kind=mcjit crash.bc 2>trace; "
      "true");
  fix("trace -s .debug/jit/*/jit-*.dump --min-certain 100");
  EXPECT_THAT(read("out"), testing::ContainsRegex(" read_cell .*crash.c:1 .* main .*crash.c:2 "));
}

TEST_F(CrashTraces, AFrameThatCannotBeReadFailsTheGate) {
  enter("crash-traces");
  write("short.txt", "stack backtrace:\n   0: vm::trap\n   1: <unknown>\n");
  for (const std::string trace : {"tombstone.txt", "short.txt"}) {
    EXPECT_THAT(jitfix(trace + " -s code.map --min-coverage 1"),
                ExitsWith(3, "looks like a frame"));
  }
}

TEST_F(CrashTraces, AFunctionThatGdbStoppedIsNotTakenForACaller) {
  for (const std::string cause : {"<function called from gdb>", "<signal handler called>"}) {
    EXPECT_THAT(
        rewrite(
            "#0  inspect ()\n#1  " + cause +
                "\nNo locals.\n#2  0x00007f0000001040 in ?? ()\n#3  0x00007f0000001040 in ?? ()\n",
            "7f0000001000 40 before\n7f0000001040 40 stopped\n"),
        testing::ContainsRegex("#2 [^\n]* stopped .*#3 [^\n]* before "));
  }
}

}  // namespace
}  // namespace jitfix::test
