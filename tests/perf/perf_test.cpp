#include <fmt/format.h>
#include <re2/re2.h>

#include <set>

#include "support/jitdump_builder.h"
#include "support/sandbox.h"
#include "support/text.h"
#include "support/workload.h"

namespace jitfix::test {
namespace {

struct Samples {
  explicit Samples(const std::string& script) {
    const RE2 jit_frame(R"([\t ] *[0-9a-f]{8,16} (.*)\+0x[0-9a-f]+ \(/tmp/perf-\d+\.map\)$)",
                        RE2::Latin1);
    std::set<std::string> seen;
    std::size_t depth = 0;
    for (const std::string& line : split(script)) {
      if (!line.starts_with('\t')) {
        seen.clear();
        depth = 0;
      }
      std::string name;
      if (RE2::PartialMatch(line, jit_frame, &name)) {
        if (depth == 0) ++flat[name];
        if (seen.insert(name).second) ++cumulative[name];
      }
      if (line.starts_with('\t')) ++depth;
    }
  }

  Costs flat;
  Costs cumulative;
};

using PerfRecording = RecordingTest;

TEST_P(PerfRecording, MatchesPerfsOwnAnswer) {
  const std::string table = read(GetParam() / "expected.tsv");
  for (const fs::path& symbols : files_in(GetParam(), "*.@(map|dump)*")) {
    rewrite_and_check(files_in(GetParam(), "*script*").at(0), symbols);
    const Samples samples(read("out"));
    EXPECT_EQ(samples.flat, read_table(table)) << symbols;
    if (split(split(table).front(), '\t').size() < 3) continue;
    EXPECT_EQ(samples.cumulative, read_table(table, 2)) << symbols;
  }
}

INSTANTIATE_TEST_SUITE_P(, PerfRecording, testing::ValuesIn(recordings("perf-script")),
                         recording_name);

using Perf = Sandbox;
constexpr std::string_view kSymbols = "7f0000001000 10 f;x\n7f0000001010 10 g\n";

TEST_F(Perf, NamesEveryCommonFieldSet) {
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"  my vm  7  1.000001:  1 cycles:      7f0000001012 [unknown] (/tmp/perf-7.map)\n",
            "g+0x2 (/tmp/perf-7.map)\n"},
           {"vm 7/8 [001] 1.000001: 1 cpu-clock:u:      7f0000001012 [unknown] (//anon)\r\n",
            "g+0x2 (//anon)\r\n"},
           {"     7f0000001012 [unknown]\n", "g+0x2\n"},
           {"vm  7  1.000001:      7f0000001012\n", "7f0000001012 g\n"},
           {"vm  7 \n\t    7f0000001012 (/tmp/perf-7.map)\n", "7f0000001012 g (/tmp/perf-7.map)\n"},
           {"vm  7 \n\t            1234 main\n\t    7f0000001012 [unknown]\n", "7f0000001012 g\n"},
           {"vm 7 1.000001:      7f0000001012 [unknown] (/memfd:jit (deleted))\n",
            "g+0x2 (/memfd:jit (deleted))\n"},
       }) {
    EXPECT_THAT(rewrite(before, kSymbols), testing::EndsWith(after)) << before;
  }
}

TEST_F(Perf, NamesTheInstructionAndNotTheData) {
  const std::string data = "vm 7 1.000001: 1 page-faults:     7f0000001002 [unknown] (//anon)";
  for (const std::string rest :
       {"     7f0000001012 [unknown] (//anon)\n", "\n\t    7f0000001012 [unknown] (//anon)\n"}) {
    EXPECT_EQ(rewrite(data + rest, kSymbols), data + replace_all(rest, "[unknown]", "g+0x2"));
  }
}

TEST_F(Perf, EachSampleHasItsLeafWhateverSurroundsIt) {
  const std::string frame = "\t    7f0000001010 [unknown] (/tmp/perf-7.map)\n";
  const std::string leaf = replace_all(frame, "[unknown]", "g+0x0");
  const std::string caller = replace_all(frame, "[unknown]", "f;x+0x10");
  for (const char* header : {"\n", "vm 7 1.000001: \n"}) {
    for (const char* source : {"", "  vm.c:6\n", "  [JIT] tid 7[7f0000001010]\n", "|6  f();\n"}) {
      const auto twice = [&](const std::string& first, const std::string& second) {
        return fmt::format("{0}{1}{2}{3}\n{0}{1}{2}{3}\n", header, first, source, second);
      };
      EXPECT_EQ(rewrite(twice(frame, frame), kSymbols), twice(leaf, caller));
    }
  }
}

TEST_F(Perf, TellsTheIdAndTheTimeFromOtherNumbers) {
  write("dump", JitdumpBuilder()
                    .load(kSecond, 0x1000, 8, "early")
                    .load(2 * kSecond, 0x1000, 8, "late")
                    .load(1, 0x2000, 8, "only")
                    .bytes);
  for (const auto& [line, name] : std::vector<std::pair<std::string, std::string>>{
           {"Thread 1 io:     7     1.500000:              1000 [unknown]\n", "early"},
           {"              vm    2004008 cpu-clock:              2000 [unknown]\n", "only"},
           {"             2000\n", "only"},
           {"             2000 insn: 90\n", "only insn: 90"}}) {
    write("script", line);
    EXPECT_THAT(output_of("jitfix script -s dump --strict -o -"), HasSubstr("000 " + name)) << line;
  }
}

TEST_F(Perf, LooksCallersUpMinusOneButNotTheInterruptedFrame) {
  const std::string frame = "\t    7f0000001010 [unknown] (/tmp/perf-7.map)\n";
  const auto lines = split(
      rewrite("vm 7 1.000001: \n\tffffffff81000000 irq+0x1 ([kernel.kallsyms])\n" + frame + frame,
              kSymbols));
  EXPECT_THAT(lines.at(2), HasSubstr(" g+0x0 "));
  EXPECT_THAT(lines.at(3), HasSubstr(" f;x+0x10 "));
}

TEST_F(Perf, LeavesNativeFramesAndGarbageAlone) {
  const std::string script =
      "vm 7 1.000001: \n\t    7f0000001001 [unknown] (/usr/bin/vm)\n"
      "\t    7f0000001001 Builtins_X+0x1 (/usr/bin/vm)\n"
      "\t               5 [unknown] ([unknown])\n\t    7f0000001001 [unknown] ([unknown])\n";
  EXPECT_EQ(rewrite(script, kSymbols), script);
}

TEST_F(Perf, GivesEachProcessItsOwnSymbols) {
  write("perf-7.map", "7f0000001000 10 seven\n");
  write("perf-8.map", "7f0000001000 10 eight\n");
  std::string script;
  for (const int process : {7, 8, 9}) {
    script +=
        fmt::format("vm 1{0} 1.000001:      7f0000001000 [unknown] (/tmp/perf-{0}.map)\n", process);
  }
  write("script", script);
  EXPECT_THAT(split(output_of("jitfix script -o -")),
              testing::ElementsAre(HasSubstr("seven"), HasSubstr("eight"), HasSubstr("[unknown]")));
}

TEST_F(Perf, OffsetsIntoAMemfdNeedItsPlace) {
  const std::string sample =
      "vm 7 1.000001: \n\t            1012 [unknown] (/memfd:jit (deleted))\n";
  EXPECT_THAT(rewrite(sample, kSymbols, "--base memfd:jit=7f0000000000"), HasSubstr("1012 g+0x2"));
  EXPECT_THAT(jitfix("profile -s symbols"), ExitsWith(0, "say where it was loaded with --base"));
  const std::string mapped =
      "vm 7 1.000000: PERF_RECORD_MMAP2 7/7: [0x7f0000001000(0x1000) @ 0x1000 00:01 9 0]: r-xp "
      "/memfd:jit (deleted)\n";
  EXPECT_THAT(rewrite(mapped + sample, kSymbols), HasSubstr("1012 g+0x2"));
}

TEST_F(Perf, FillsInSourceLines) {
  const std::string dump =
      JitdumpBuilder().lines(0x1000, {{0x1000, 9, "/src/a.js"}}).load(1, 0x1000, 8, "f").bytes;
  const std::string sample = "vm 7 1.000001: \n\t            1002 [unknown] (/tmp/perf-7.map)\n";
  for (const char* unknown : {"  perf-7.map[1002]\n", "  [JIT] tid 7[1002]\n"}) {
    EXPECT_THAT(rewrite(sample + unknown, dump),
                testing::EndsWith("f+0x2 (/tmp/perf-7.map)\n  a.js:9\n"));
  }
}

TEST_F(Perf, NamesFoldedStacks) {
  write("folded",
        "main;0x7f0000001010;0x7f0000001010 12\r\nvm;00007f0000001001_[j];[unknown <7f0000001011>] "
        "3 4\nadd;0x99 1\n");
  write("symbols", kSymbols);
  rewrite_and_check("folded", "symbols");
  EXPECT_EQ(read("out"), "main;f:x;g 12\r\nvm;f:x_[j];g 3 4\nadd;0x99 1\n");
}

TEST_F(Perf, FoldedStacksWithoutAddressesCountAsUnnamed) {
  write("folded",
        "main;[unknown] 1\nmain;[perf-7.map] 2\nasync add x (/a.js:3);0x7f0000001011 0.9\n");
  write("symbols", kSymbols);
  EXPECT_THAT(jitfix("folded -s symbols --min-coverage 98"),
              testing::AllOf(ExitsWith(3, "25.0%"), ExitsWith(3, "--addrs")));
}

std::string script_of(const Workload& workload, bool with_names) {
  std::string script;
  for (const Workload::Stack& stack : workload.stacks) {
    script += fmt::format("vm 7 1.000001: {} cycles:\n", stack.count);
    for (std::size_t depth = 0; depth < stack.instructions.size(); ++depth) {
      const auto symbol = with_names ? workload.symbol_at(stack.instructions[depth]) : std::nullopt;
      const std::uint64_t address = stack.address(depth);
      const std::string name =
          symbol ? fmt::format("{}+{:#x}", symbol->name, address - symbol->start) : "[unknown]";
      script += fmt::format("\t{:16x} {} (/tmp/perf-7.map)\n", address, name);
    }
    script += "\n";
  }
  return script;
}

std::string folded_stacks_of(const Workload& workload, bool with_names) {
  std::string folded;
  for (const Workload::Stack& stack : workload.stacks) {
    folded += "vm";
    for (std::size_t depth = stack.instructions.size(); depth-- > 0;) {
      const auto symbol = with_names ? workload.symbol_at(stack.instructions[depth]) : std::nullopt;
      folded += ";" + (symbol ? symbol->name : fmt::format("{:#x}", stack.address(depth)));
    }
    folded += fmt::format(" {}\n", stack.count);
  }
  return folded;
}

TEST_F(Perf, AGeneratedProfileBecomesItsTwinWithNames) {
  for (const Workload& workload : workloads()) {
    for (const auto text_of : {script_of, folded_stacks_of}) {
      EXPECT_EQ(rewrite_and_check(workload, text_of(workload, false)), text_of(workload, true));
    }
  }
}

}  // namespace
}  // namespace jitfix::test
