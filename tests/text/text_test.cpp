#include <fmt/format.h>

#include "support/case.h"
#include "support/workload.h"

namespace jitfix::test {
namespace {

using Text = Case;

/// `mix` is inlined into the first half of `run`.
constexpr std::string_view kSymbols =
    "0x7f0000001000 0x7f0000001040 first\n0x7f0000001040 0x7f0000001080 second\n#+t "
    "0\n0x7f0000002000 0x7f0000002040 run\n"
    "#+f 1 app.js\trun\n#+f 2 lib.js\tmix\n#+p 0 20 1:13 2:4\n";

TEST_F(Text, NamesTheRecordedReports) {
  enter("sanitizer-and-gdb");
  for (const auto& [name, expected] :
       std::map<std::string, Costs>{{"asan_u", {{"js_use", 1}, {"js_drop", 1}, {"js_make", 1}}},
                                    {"asan_l", {{"js_make", 1}}},
                                    {"asan_s", {{"js_load", 1}}},
                                    {"bt", {{"js_load", 2}}}}) {
    rewrite_and_check(name + ".txt", name + ".ranges");
    rewrite_and_check(name + ".txt", name + ".ranges", "--format text");
    EXPECT_EQ(hottest(fix(fmt::format("{0}.txt -s {0}.ranges --min-certain 100", name))), expected);
    EXPECT_EQ(count_in_output("unknown module"), 0U);
  }
  enter("bpftrace-stacks");
  enter("ms-print");
  for (const auto& [file, count] : Costs{{"plain.txt", 3}, {"perf-style.txt", 3}, {"in.txt", 1}}) {
    rewrite_and_check(file, "sym.map");
    EXPECT_EQ(hottest(fix(file + " -s sym.map")), (Costs{{"alpha", count}}));
  }
}

TEST_F(Text, EachToolKeepsItsStyleAndItsKindOfAddress) {
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"    #1 0x7f0000001040  (<unknown module>)\n", "    #1 0x7f0000001040 in second\n"},
           {"    #1 0x7f0000001040  (/memfd:jit (deleted)+0x40)\n",
            "    #1 0x7f0000001040 in second (/memfd:jit (deleted)+0x40)\n"},
           {"WARNING: ThreadSanitizer: x\n #1 <null> <null> (0x7f0000001040)\n",
            "WARNING: ThreadSanitizer: x\n #1 first <null> (0x7f0000001040)\n"},
           {"#0  0x00007f0000001040 in ?? ()\n#1  0x00007f0000001040 in ?? ()\n#2  <signal handler "
            "called>\n#3  0x00007f0000001040 in ?? ()\n",
            "#0  0x00007f0000001040 in second ()\n#1  0x00007f0000001040 in first ()\n#2  <signal "
            "handler called>\n#3  0x00007f0000001040 in second ()\n"},
           {"  * frame #0: 0x00007f0000001044\n    frame #1: 0x00007f0000001040\n",
            "  * frame #0: 0x00007f0000001044 [jit]`second + 4\n    frame #1: 0x00007f0000001040 "
            "[jit]`first + 64\n"},
           {"./vm(+0x1)[0x55]\n[0x7f0000001040]\n/lib/"
            "libc.so.6(+0x3c050)[0x7e]\n[0x7f0000001040]\n",
            "./vm(+0x1)[0x55]\n[jit](first+0x40) "
            "[0x7f0000001040]\n/lib/libc.so.6(+0x3c050)[0x7e]\n[jit](second+0x0) "
            "[0x7f0000001040]\n"},
           {"@[\n    0x7f0000001040\n    0x7f0000001040\n]: 3\n",
            "@[\n    second+0\n    first+64\n]: 3\n"},
           {"\t9 bytes in 1 allocations from stack\n\t\t0x0000000000401000\tgrow+0x1 "
            "[vm]\n\t\t0x00007f0000001040\t[unknown]\n",
            "\t9 bytes in 1 allocations from stack\n\t\t0x0000000000401000\tgrow+0x1 "
            "[vm]\n\t\t0x00007f0000001040\tfirst+0x40\n"},
           {"#1  0x00007f0000002004 in ?? ()",
            "#1  0x00007f0000002004 in mix () at lib.js:4\n#1  0x00007f0000002004 in run () at "
            "app.js:13"},
           {"#12 3.456 #0  0x00007f0000001040 in ?? ()\n#12 3.457 mov rax, [0x7f0000003000]\n",
            "#12 3.456 #0  0x00007f0000001040 in second ()\n#12 3.457 mov rax, [0x7f0000003000]\n"},
           {"job > ./vm(+0x1)[0x55]\njob > [0x7f0000001040]\n",
            "job > ./vm(+0x1)[0x55]\njob > [jit](first+0x40) [0x7f0000001040]\n"},
           {"ms_print arguments: x\n->9.99% (1,000B) 0x7F0000002004: ???\n",
            "ms_print arguments: x\n->9.99% (1,000B) 0x7F0000002004: mix (lib.js:4) inlined in run "
            "(app.js:13)\n"},
           {"2026-01-31T12:00:00.1Z vm | #0  \x1b[34m0x00007f0000001004\x1b[m in \x1b[33m??\x1b[m "
            "()\r\n",
            "2026-01-31T12:00:00.1Z vm | #0  \x1b[34m0x00007f0000001004\x1b[m in \x1b[33mfirst "
            "()\x1b[m\r\n"},
       }) {
    EXPECT_EQ(rewrite(before, kSymbols), after);
    EXPECT_EQ(rewrite(after, kSymbols, "--format text"), after);
  }
}

TEST_F(Text, TakesNothingThatIsNoFrameOfIts) {
  const std::string listing = "#0  0x0000000000401000 in main ()\n   mov rax, [0x7f0000001040]\n";
  EXPECT_EQ(rewrite(listing, kSymbols), listing);
  EXPECT_EQ(rewrite("main;./vm(f+0x1) [0x400];0x7f0000001010 5\n", kSymbols),
            "main;./vm(f+0x1) [0x400];first 5\n");
  EXPECT_EQ(rewrite("==7==    at 0x7F0000001010: ???\n", kSymbols, "--format text"),
            "==7==    at 0x7F0000001010: first\n");
}

TEST_F(Text, AgreesWithAScanOfAllSymbols) {
  for (const Workload& workload : workloads()) {
    std::string trace;
    std::string expected;
    for (const Workload::Stack& stack : workload.stacks) {
      for (std::size_t depth = 0; depth < stack.instructions.size(); ++depth) {
        const auto symbol = workload.symbol_at(stack.instructions[depth]);
        trace += fmt::format("#{}  {:#018x} in ?? ()\n", depth, stack.address(depth));
        expected += fmt::format("#{}  {:#018x} in {} ()\n", depth, stack.address(depth),
                                symbol ? symbol->name : "??");
      }
    }
    EXPECT_EQ(rewrite_and_check(workload, trace), expected);
  }
}

TEST_F(Text, AnyOtherTextNeedsTheOption) {
  const std::string log = "pc=0x7f0000001004 data=0x8, rip=00007f0000002004\n";
  EXPECT_EQ(rewrite(log, kSymbols, "--format text --min-coverage 100"),
            "pc=0x7f0000001004 <first+0x4> data=0x8, rip=00007f0000002004 <mix at lib.js:4, "
            "inlined in run+0x4 at app.js:13>\n");
  rewrite_and_check("profile", "symbols", "--format text");
  EXPECT_THAT(jitfix("profile -s symbols"), ExitsWith(1, "not a profile of a known format"));
}

TEST_F(Text, AFilterAnswersAtOnceAndReadsNewSymbols) {
  // Each step waits for the answer to the one before.
  EXPECT_EQ(output_of(R"(
    coproc jitfix - --format text -s late.ranges
    ask() { echo "$1" >&"${COPROC[1]}"; read -r -t 100 line <&"${COPROC[0]}"; echo "$line"; }
    ask starting
    echo '0x1000 0x1010 early' >late.ranges
    ask 0x1004
    echo '0x2000 0x2010 late' >>late.ranges
    ask 0x2004
    process=$COPROC_PID; exec {COPROC[1]}>&-; wait $process)"),
            "starting\n0x1004 <early+0x4>\n0x2004 <late+0x4>\n");
  EXPECT_THAT(sh("echo quiet | jitfix - --format text -s absent"),
              ExitsWith(1, "absent: cannot open"));
}

TEST_F(Text, AFilterSaysThatAPipeKeepsItFromReadingSymbolsAgain) {
  write("late", "0x2000 0x2010 late\n");
  EXPECT_THAT(sh(R"(
    coproc { jitfix - --format text -s <(echo 0x1000 0x1010 early) -s late; }
    ask() { echo "$1" >&"${COPROC[1]}"; read -r -t 100 line <&"${COPROC[0]}"; }
    ask 0x1004; echo '0x3000 0x3010 later' >>late; ask 0x3004
    process=$COPROC_PID; exec {COPROC[1]}>&-; wait $process)"),
              ExitsWith(0, "is a pipe, which can be read only once"));
}

TEST_F(Text, AnElfFileAloneServesAddr2line) {
  REQUIRE_TOOLS("addr2line");
  write("symbols", std::string(kSymbols) +
                       "0x7f00000010c0 0x7f0000001100 old\n0x7f00000010e0 0x7f0000001100 new\n");
  ASSERT_THAT(jitfix("-s symbols --emit-elf jit.so"), ExitsWith(0, "--reuse last"));
  EXPECT_EQ(output_of("addr2line -fe jit.so 7f000000103f 7f0000001040 7f0000001080 7f00000010c0 "
                      "7f00000010e0 | sed -n 'p;n'"),
            "first\nsecond\n??\nold\nnew | old\n");
  EXPECT_EQ(output_of("addr2line -fsie jit.so 7f0000002004"), "mix\nlib.js:4\nrun\napp.js:13\n");
  EXPECT_THAT(jitfix("-s symbols --emit-elf symbols"), ExitsWith(2, "would replace an input"));
  EXPECT_THAT(jitfix("--emit-elf jit.so"), ExitsWith(2, "needs --symbols"));
}

TEST_F(Text, HeaptracksLaterStringsAreNumberedAnew) {
  const std::string profile =
      "v 10400 3\ns 2 vm\ni 7f0000002004 0\nt 1 0\ns 4 grow\ns 3 a.c\ni 401000 1 2 3 9\nt 2 1\na "
      "28 2\n+ 0\n+ 0\n";
  EXPECT_EQ(rewrite(profile, kSymbols),
            "v 10400 3\ns 2 vm\ns 5 [jit]\ns 3 mix\ns 6 lib.js\ns 3 run\ns 6 app.js\ni "
            "7f0000002004 2 3 4 4 5 6 d\nt 1 0\n"
            "s 4 grow\ns 3 a.c\ni 401000 1 7 8 9\nt 2 1\na 28 2\n+ 0\n+ 0\n");
  rewrite_and_check("profile", "symbols");
  EXPECT_EQ(hottest(fix("profile -s symbols")), (Costs{{"run", 80}}));
  write("damaged", profile + "+ 1\n");
  EXPECT_THAT(jitfix("damaged -s symbols"), ExitsWith(1, "damaged:12: it refers to"));
}

}  // namespace
}  // namespace jitfix::test
