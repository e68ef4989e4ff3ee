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

/// `outer` calls `inner`, which ends in its call. `store` faults on its first byte.
TEST_F(CrashTraces, RealTracesAreNamed) {
  enter("crash-traces/real");
  for (const auto& [trace, names] :
       std::map<std::string, std::string>{{"hotspot-jni-callers", "inner outer"},
                                          {"hotspot-jni-fault", "store"},
                                          {"julia-callers", "inner outer"},
                                          {"julia-fault", "store"},
                                          {"node-addon-20", "inner"},
                                          {"node-addon-26", "inner"},
                                          {"rust-panic-full", "inner"},
                                          {"rust-signal", "store"},
                                          {"rust-std-backtrace", "store"}}) {
    fix(fmt::format("{0}.txt -s {0}.ranges --strict --min-certain 100", trace));
    EXPECT_EQ(
        output_of(
            "grep -F '[jit]' out | grep -owE 'inner|outer|store|caller|neighbour' | uniq | xargs"),
        names + "\n")
        << trace;
  }
}

TEST_F(CrashTraces, AJavaCallerGetsTheLineOfItsCall) {
  enter("crash-traces/real");
  fix("hotspot-c2-inlined.txt -s hotspot-c2-inlined.ranges --format text");
  EXPECT_THAT(output_of("grep '^J.*Deep.outer' out"),
              HasSubstr("Deep.first(long) at Deep.java:7, inlined in void Deep.outer(long)+0x14 at "
                        "Deep.java:13"));
}

TEST_F(CrashTraces, AFrameAtAddressZeroIsNoCode) {
  write("trace",
        "stack backtrace:\n   0:     0x55f7dbb529c1 - _start\n   1:                0x0 - "
        "<unknown>\n");
  write("map", "7f0000001000 10 f\n");
  EXPECT_EQ(jitfix("trace -s map --min-certain 100").status, 0);
}

TEST_F(CrashTraces, LlvmsHandlerIsNamed) {
  REQUIRE_TOOLS("clang lli");
  write("crash.c",
        "int read_cell(int* cell) { return *cell; }\nint main() { return read_cell(0); }\n");
  // Without its symbolizer, LLVM 14 prints frames as glibc does, with the name in brackets.
  for (const auto& [variable, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", " read_cell .*crash.c:1 .* main .*crash.c:2 "},
           {"LLVM_DISABLE_SYMBOLIZATION=1", "read_cell.*crash.c:1 .*main.*crash.c:2 "}}) {
    output_of("rm -rf .debug; clang -g -c -emit-llvm crash.c; JITDUMPDIR=$PWD " + variable +
              " lli --jit-kind=mcjit crash.bc 2>trace; true");
    fix("trace -s .debug/jit/*/jit-*.dump --min-certain 100");
    EXPECT_THAT(read("out"), testing::ContainsRegex(expected));
  }
}

TEST_F(CrashTraces, LlvmWithoutItsSymbolizerRepeatsTheFrameBefore) {
  const std::string handler =
      "Stack dump without symbol names (ensure you have llvm-symbolizer in your PATH):\n"
      "0  libLLVM.so.19.1 0x00007e00028b06ba llvm::sys::RunSignalHandlers() + 84\n"
      "1  libc.so.6       0x00007e000144bd70\n";
  const std::string fault = handler +
                            "2  libc.so.6       0x00007f0000001040\n"
                            "3  libc.so.6       0x00007f0000001040\n"
                            "4  libc.so.6       0x00007f0000001040\n";
  const std::string abort = handler +
                            "2  libc.so.6       0x00007e00014344ac abort + 34\n"
                            "3  libc.so.6       0x00007f0000001040 abort + 1099490446262\n";
  const std::string symbols = "7f0000001000 40 before\n7f0000001040 40 stopped\n";
  EXPECT_EQ(rewrite(fault, symbols),
            handler +
                "2  libc.so.6       0x00007f0000001040 stopped + 0 [jit]\n"
                "3  libc.so.6       0x00007f0000001040 before + 64 [jit]\n"
                "4  libc.so.6       0x00007f0000001040 before + 64 [jit]\n");
  EXPECT_THAT(
      rewrite(abort, symbols),
      testing::EndsWith("abort + 34\n3  libc.so.6       0x00007f0000001040 before + 64 [jit]\n"));
  write("other.map", "7d0000001000 10 elsewhere\n");
  for (const std::string& trace : {fault, abort}) {
    write("trace", trace);
    EXPECT_EQ(jitfix("trace -s other.map --min-coverage 1").status, 3) << trace;
  }
}

TEST_F(CrashTraces, AFrameThatCannotBeReadFailsTheGate) {
  enter("crash-traces");
  write("short.txt", "stack backtrace:\n   0: vm::trap\n   1: <unknown>\n");
  write("log.json", R"({"log": "Native stack trace\n"})"
                    "\n"
                    R"({"log": " 4: 0x7ff623680011 \n"})");
  for (const std::string trace : {"tombstone.txt", "short.txt", "log.json"}) {
    EXPECT_THAT(jitfix(trace + " -s code.map --min-coverage 1"),
                ExitsWith(3, "looks like a frame"));
  }
}

TEST_F(CrashTraces, OnlyANamelessCallerInLibcIsTakenForASignal) {
  const std::string llvm = "#9 0x00007f0000001040\n";
  const std::string systemd = "#9  0x00007f0000001040 n/a (n/a + 0x0)\n";
  const std::string nameless = " 0x00007f4a2005a050 n/a (libc.so.6 + 0x3c050)\n";
  const std::map<std::string, std::string> names = {
      {"#8 0x00007f4a2005a050 (/lib/libc.so.6+0x3c050)\n" + llvm, "stopped"},
      {"#8 0x00007f4a20044472 abort (/lib/libc.so.6+0x26472)\n" + llvm, "before"},
      {"#8 " + nameless + systemd, "stopped"},
      {"#0 " + nameless + systemd, "before"},
      {"#7 " + nameless + "#8 " + nameless + systemd, "before"}};
  for (const auto& [trace, name] : names) {
    EXPECT_THAT(rewrite(trace, "7f0000001000 40 before\n7f0000001040 40 stopped\n"),
                HasSubstr(name))
        << trace;
  }
}

TEST_F(CrashTraces, AnotherProcesssSymbolsAreNotCertain) {
  write("perf-111.map", "7f0000001000 40 f\n");
  for (const char* trace :
       {"[222] signal 11 (1): Segmentation fault\nunknown function (ip: 0x7f0000001010)\n",
        "Process 222 (vm) of user 0 dumped core.\n#0  0x00007f0000001010 n/a (n/a + 0x0)\n",
        "#  SIGSEGV (0xb) at pc=0x00007f0000001010, pid=222, tid=223\n"
        "Native frames: (C=native code)\nC  0x00007f0000001010\n"}) {
    write("trace", trace);
    EXPECT_EQ(jitfix("trace -s perf-111.map --min-certain 1").status, 3) << trace;
    EXPECT_EQ(jitfix("trace -s 222=perf-111.map --min-certain 100").status, 0) << trace;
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
