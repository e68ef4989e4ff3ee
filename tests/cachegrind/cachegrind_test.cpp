#include <fmt/format.h>

#include "support/callgrind_model.h"
#include "support/workload.h"

namespace jitfix::test {
namespace {

constexpr std::string_view kProfile =
    "desc: I1 cache: none\ncmd: ./vm 'a b'\nevents: Ir Dr Bc\nfl=a.c\nfn=main\n3 5 5 5\n"
    "fl=???\nfn=???\n0 100 10 7\nsummary: 105 15 12\n";

class Cachegrind : public Sandbox {
 protected:
  Result split_by(const fs::path& recording) const {
    return jitfix(fmt::format(
        "{} --companion {} -s {} -o out", quote(files_in(recording, "cachegrind.out*").at(0)),
        quote(recording / "companion.callgrind.out.gz"), quote(recording / "symbols.ranges")));
  }

  Result split_by_companion(std::string_view command, std::string_view costs) const {
    write("profile", kProfile);
    write("companion",
          fmt::format("version: 1\ncmd: {}\npositions: instr line\nevents: Dr Ir\nfn=0x10\n{}",
                      command, costs));
    write("symbols", "0x10 0x20 JS:*f /a.js:4:1\n0x20 0x30 g\n");
    return jitfix("profile --companion companion -s symbols -o out");
  }

  Costs jit_costs(const Costs& expected) const {
    Costs costs = CallgrindModel(read("out")).self_costs("");
    std::erase_if(costs, [&](const auto& row) { return !expected.contains(row.first); });
    return costs;
  }
};

TEST_F(Cachegrind, RunsThatAgreeSplitExactly) {
  const fs::path recording = testdata("cachegrind/tiny-3.27");
  EXPECT_THAT(split_by(recording), ExitsWith(0, "totals agreed"));
  const Costs expected = read_table(read(recording / "expected.tsv"));
  EXPECT_EQ(jit_costs(expected), expected);
  EXPECT_EQ(CallgrindModel(read("out")).totals,
            CallgrindModel(read(recording / "cachegrind.out")).totals);
  EXPECT_EQ(output_of("jitfix out -o -"), read("out"));
  EXPECT_EQ(output_of(fmt::format("cd {}; zcat companion* | jitfix cachegrind.out --companion - "
                                  "-s symbols.ranges -o -",
                                  quote(recording))),
            read("out"));
}

TEST_F(Cachegrind, AnEstimateKeepsEveryTotalAndSaysWhatItIs) {
  const Result result = split_by_companion("./vm", "0x10 0 1 33\n0x20 0 1 33\n0x40 0 1 33\n");
  EXPECT_THAT(result,
              ExitsWith(0, "lacks Bc, whose cost stays unnamed; record it with --branch-sim=yes"));
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("(an estimate)"), Not(HasSubstr("unrelated"))));
  EXPECT_THAT(read("out"),
              testing::AllOf(
                  HasSubstr("an estimate: the Callgrind run's unnamed cost differs by 1.00% in Ir"),
                  HasSubstr("fl=/a.js\nfn=JS:*f /a.js:4:1\n4 34 4 0\n"),
                  HasSubstr("fn=???\n0 33 3 7\n"), HasSubstr("fn=g\n0 33 3 0\n")));
}

TEST_F(Cachegrind, WarnsOfUnrelatedRuns) {
  EXPECT_THAT(split_by_companion("./other", "0x10 0 10 100\n"), ExitsWith(0, "unrelated"));
  EXPECT_THAT(split_by_companion("./vm", "0x10 0 10 1000\n"), ExitsWith(0, "unrelated"));
}

TEST_F(Cachegrind, WithoutACompanionItExplainsBothRoutes) {
  write("cachegrind.out.7", kProfile);
  const Result result = jitfix("cachegrind.out.7");
  EXPECT_THAT(result,
              ExitsWith(1, "--dump-instr=yes --skip-plt=no --cache-sim=yes --branch-sim=yes"));
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("./vm 'a b'\n"),
                                         HasSubstr("jitfix cachegrind.out.7 --companion"),
                                         HasSubstr("--to cachegrind")));
  EXPECT_FALSE(exists("fixed.cachegrind.out.7"));
}

TEST_F(Cachegrind, PassesOnWhatItCannotSplit) {
  for (const char* body : {"fl=a.c\nfn=f\n1 5\n", "fl=???\nfn=???\n0 -5\n"}) {
    write("profile", fmt::format("cmd: x\nevents: Ir\n{}summary: 5\n", body));
    EXPECT_EQ(output_of("jitfix profile -o -"), read("profile"));
  }
  write("profile", "cmd: x\nevents: Ir\nfl=a.c\nfn=f\n1 five\nsummary: 5\n");
  EXPECT_THAT(jitfix("profile"), ExitsWith(1, "profile:5: "));
}

TEST_F(Cachegrind, FindsTheUnnamedCostAsAViewerDoes) {
  write("companion", "version: 1\ncmd: vm\npositions: instr\nevents: Ir\nfn=0x1000\n0x1000 9\n");
  write("symbols", "0x1000 0x2000 hot\n");
  const std::string arguments =
      "profile -s symbols --companion companion --format cachegrind -o out";
  for (const char* beginning : {"fl=a.c\n64 B\ncmd: vm\nevents: Ir\nfn=???\n",
                                "summary: 1\ncmd: vm\nevents: Ir\nfl=(2) ???\nfn=(2) ???\n"}) {
    write("profile", fmt::format("{}0 9\nfl=a.c\nfn=main\n3 7\nsummary: 16\n", beginning));
    output_of("jitfix " + arguments);
    const std::string out = read("out");
    EXPECT_EQ(CallgrindModel(out.substr(out.find("events:"))).self_costs(""),
              (Costs{{"hot", 9}, {"main", 7}}));
  }
  for (const char* odd : {"positions: instr line\nevents: Ir\nfn=???\n0 0 9\n",
                          "positions: instr\nevents: Ir\nfn=???\n0 9\n",
                          "events: Ir\nfn=???\n5 4\nfn=main\n+3 5\n"}) {
    write("profile", fmt::format("{}summary: 9\n", odd));
    EXPECT_THAT(jitfix(arguments), ExitsWith(1, "positions other than line numbers")) << odd;
  }
  write("profile", "stray\r\ncmd: vm\r\nevents: Ir\r\nfl=???\r\nfn=???\r\n0 9\r\nsummary: 9\r\n");
  EXPECT_THAT(jitfix(arguments), ExitsWith(0, "lines that are not 'key: value'"));
  EXPECT_THAT(read("out"), HasSubstr("\r\nfn=hot\r\n0 9\r\nsummary: 9\r\n"));
}

TEST_F(Cachegrind, ConversionAddsUpPartsAndSuffixes) {
  for (const char* name : {"tiny-parts", "tiny-callers", "tiny-instr"}) {
    const fs::path recording = testdata("callgrind") / name;
    output_of(
        fmt::format("jitfix {0}/callgrind.out.gz -s {0}/symbols.ranges --to cachegrind -o out",
                    quote(recording)));
    const Costs expected = read_table(read(recording / "expected.tsv"));
    EXPECT_EQ(jit_costs(expected), expected) << name;
    EXPECT_EQ(CallgrindModel(read("out")).totals,
              CallgrindModel(read(recording / "callgrind.out.gz")).totals);
  }
}

TEST_F(Cachegrind, ComesCloseToATwinWithSymbols) {
  const fs::path recording = testdata("cachegrind/sqlite-twin");
  EXPECT_THAT(split_by(recording), ExitsWith(0, "an estimate"));
  const CallgrindModel model(read("out"));
  EXPECT_EQ(model.totals, CallgrindModel(read(recording / "cachegrind.out.gz")).totals);

  Costs costs = model.self_costs("");
  std::uint64_t misplaced = 0;
  const Costs reference =
      CallgrindModel(read(recording / "reference.cachegrind.out.gz")).self_costs("");
  for (const auto& [name, cost] : reference) misplaced += cost - std::min(cost, costs[name]);
  EXPECT_LT(misplaced, total(reference) / 200);
}

TEST_F(Cachegrind, AGeneratedProfileGetsTheCostsOfANaiveModel) {
  for (const Workload& workload : workloads()) {
    std::string companion = "version: 1\ncmd: vm\npositions: instr\nevents: Ir\nfn=0x4fffffff\n";
    for (const Workload::Stack& stack : workload.stacks) {
      companion += fmt::format("{:#x} {}\n", stack.instructions.front(), stack.count);
    }
    write("companion", companion);
    write("profile", fmt::format("cmd: vm\nevents: Ir\nfl=???\nfn=???\n0 {0}\nsummary: {0}\n",
                                 3 * workload.total()));
    write("symbols", workload.range_file());
    rewrite_and_check("profile", "symbols", workload.options() + " --companion companion");

    Costs expected = workload.flat();
    expected["???"] = workload.total() - total(expected);
    for (auto& [name, cost] : expected) cost *= 3;
    EXPECT_EQ(CallgrindModel(read("out")).self_costs(""), expected);
  }
}

}  // namespace
}  // namespace jitfix::test
