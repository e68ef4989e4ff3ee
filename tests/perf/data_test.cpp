#include <re2/re2.h>

#include "support/case.h"

namespace jitfix::test {
namespace {

class PerfData : public Case {
 protected:
  void SetUp() override { REQUIRE_TOOLS("perf"); }

  /// The samples in each function of a stub, as perf shows them.
  Costs shown(const std::string& file) const {
    Costs costs;
    for (const std::string& line : split(output_of("perf script -G -F ip,sym,dso -i " + file))) {
      std::string name;
      if (RE2::FullMatch(line, R"( *[0-9a-f]+ (.*) \(.*/jit\.so\))", &name)) ++costs[name];
    }
    return costs;
  }

  void unpack(const fs::path& recording) const {
    output_of("cp " + quote(recording) + "/* . && gzip -d perf.data.gz && touch *");
  }
};

class PerfDataRecording : public PerfData, public testing::WithParamInterface<fs::path> {};

TEST_P(PerfDataRecording, ShowsItsTableInPerf) {
  unpack(GetParam());
  const auto report = fix("perf.data");
  const Costs expected = read_table(read("expected.tsv"));
  Costs costs = shown("out");
  if (contains(read("cmd.txt"), "allow one or two samples")) {
    for (const auto& [name, count] : expected) {
      EXPECT_NEAR(static_cast<double>(costs[name]), static_cast<double>(count), 2) << name;
    }
    EXPECT_GT(report["coverage"]["inferred"], 0);
  } else {
    EXPECT_EQ(costs, expected);
    EXPECT_EQ(declared(report), 0U);
  }
  const std::string samples = "perf script -G -F tid,time,ip --ns -i ";
  EXPECT_EQ(output_of(samples + "out"), output_of(samples + "perf.data"));
  output_of("jitfix out -o again && cmp out again");
  output_of("jitfix perf.data -s <(echo 1000 10 f) -o untouched && cmp perf.data untouched");
}

INSTANTIATE_TEST_SUITE_P(, PerfDataRecording, testing::ValuesIn(recordings("perf-data")),
                         recording_name);

TEST_F(PerfData, ACutRecordingIsRewrittenAsFarAsItGoes) {
  unpack(testdata("perf-data/reuse"));
  const std::string whole = read("perf.data");
  const std::size_t data_end = get(whole, 40, 8) + get(whole, 48, 8);
  for (const std::size_t size : {data_end / 2 + 3, data_end + 20, whole.size() - 100}) {
    write("cut", whole.substr(0, size));
    EXPECT_THAT(fix("cut")["warnings"].dump(), HasSubstr("is cut off"));
    EXPECT_GT(shown("out").size(), size < data_end ? 10U : 39U);
  }
}

TEST_F(PerfData, ABadSizeOrOffsetIsAnErrorWithItsPlace) {
  unpack(testdata("perf-data/reuse"));
  const std::string whole = read("perf.data");
  const std::size_t data = get(whole, 40, 8);
  const std::size_t features = data + get(whole, 48, 8);
  for (const auto& [at, bytes, place] :
       {std::tuple<std::size_t, std::string, std::size_t>{data + 6, {'\4', '\0'}, data},
        {44, "\x7f", 40},
        {28, "\x7f", 16},
        {features + 5, "\x7f", features}}) {
    write("damaged", std::string(whole).replace(at, bytes.size(), bytes));
    EXPECT_THAT(jitfix("damaged -s jit-*.dump.gz"), ExitsWith(1, fmt::format("byte {}: ", place)));
    EXPECT_THAT(files_in(path_of("."), "fixed.*"), testing::IsEmpty());
  }
}

TEST_F(PerfData, TheResultIsPrivateAndCanBeMoved) {
  unpack(testdata("perf-data/reuse"));
  output_of("chmod 600 perf.data && mkdir here && jitfix perf.data -o here/out");
  EXPECT_EQ(output_of("stat -c %a here/out here/*/jit.so"), "600\n600\n");
  output_of("mv here there && perf --buildid-dir $PWD/cache buildid-cache -a there/*/jit.so");
  EXPECT_THAT(output_of("perf --buildid-dir $PWD/cache report --stdio -i there/out"),
              HasSubstr("function_39"));
}

class LivePerfData : public PerfData {
 protected:
  void SetUp() override {
    if (output_of("uname -m") != "x86_64\n") GTEST_SKIP() << "the sample JIT makes x86-64 code";
    REQUIRE_TOOLS("cc objdump");
    REQUIRE_PERF();
    output_of("cc -O1 -o jit " + quote(project_file("tests/live/programs/truth_jit.c")));
  }

  static std::string record(const std::string& options, const std::string& jit) {
    return "perf record -q -N --no-bpf-event -e cpu-clock:u -k mono " + options + " ./jit " + jit;
  }

  /// Holds each sample in a leaf, and each in unlisted code, against its register.
  void expect_the_truth(const std::string& script) const {
    std::size_t named = 0;
    for (const std::string& line : split(script)) {
      std::string name;
      std::uint64_t number = 0;
      if (!RE2::PartialMatch(
              line,
              R"( (leaf_\d+|\[unknown\]) \((?:.*jit\.so|/tmp/perf-.*|/memfd.*)\).* DI:0x(\w+))",
              &name, RE2::Hex(&number))) {
        continue;
      }
      EXPECT_EQ(name, number == 0 ? "[unknown]" : fmt::format("leaf_{}", number)) << line;
      ++named;
    }
    EXPECT_GT(named, 50U);
  }

  static constexpr const char* kScript = "perf script -G -F ip,sym,dso,uregs -i ";
};

TEST_F(LivePerfData, IsExactWithReuseMovesAndAFork) {
  for (const auto& [options, jit] : {std::pair{"", "rmf"},
                                     {"", "mw"},
                                     {"-g", "rdf"},
                                     {"-z", "rf"},
                                     {"--threads", "rmf"},
                                     {"--threads -z", "r"},
                                     {"-e task-clock/call-graph=fp/u", "rf"}}) {
    SCOPED_TRACE(fmt::format("{} {}", options, jit));
    output_of("rm -rf perf.data* *.dump; " +
              record(std::string("--user-regs=di ") + options, std::string("12 20000000 ") + jit));
    EXPECT_EQ(declared(fix("perf.data")), 0U);
    expect_the_truth(output_of(kScript + std::string("out")));
  }
}

TEST_F(LivePerfData, ADirectoryWithNothingToNameReplacesNoOther) {
  output_of(record("--threads", "12 2000000 r"));
  write("unrelated", "0x1000 0x1010 f\n");
  write("mine/notes", "kept");
  EXPECT_THAT(jitfix("perf.data -s unrelated -o mine"), ExitsWith(1, "not replaced"));
  EXPECT_EQ(read("mine/notes"), "kept");
}

TEST_F(LivePerfData, WorksAsAFilter) {
  expect_the_truth(output_of(record("--user-regs=di -z -o -", "12 20000000 rf") + " | jitfix - | " +
                             kScript + "-"));
}

TEST_F(LivePerfData, ShowsLinesAndInstructions) {
  write("program.src", "enter();\nspin();\n");
  output_of(record("-F 500 --call-graph dwarf,512", "3 100000000 -") + " && jitfix perf.data");
  EXPECT_THAT(
      output_of("perf report -i fixed.perf.data --stdio --no-children -g none --sort srcline"),
      testing::ContainsRegex("(9[0-9]|100)\\.[0-9]+% +program.src:2"));
  const std::string annotate = "perf annotate -i fixed.perf.data --stdio ";
  EXPECT_THAT(output_of(annotate + "leaf_2"),
              testing::AllOf(HasSubstr("spin();"), testing::ContainsRegex("dec +%rsi")));
  EXPECT_THAT(output_of("objdump --disassemble=outer_2 fixed.perf.data.*.jit/jit.so"),
              testing::ContainsRegex("call .*<leaf_2>"));
}

TEST_F(LivePerfData, PerfDiffPairsTheRowsOfTwoRuns) {
  output_of(record("-o a", "2 100000000 -") + " && " + record("-o b", "2 200000000 -") +
            " && jitfix a b");
  EXPECT_THAT(output_of("perf diff fixed.a fixed.b"),
              testing::ContainsRegex("[0-9]% +[-+][0-9.]+% +jit.so +\\[\\.\\] leaf_2"));
}

TEST_F(LivePerfData, UnwindsThroughCodeWithoutFramePointers) {
  output_of(record("-F 500 --call-graph dwarf,2048", "4 100000000 w") + " && jitfix perf.data");
  const std::string stacks = output_of(
      "perf script -i fixed.perf.data -F ip,sym --no-inline | awk '{ printf \"%s%s\", $2, NF ? "
      "\";\" : \"\\n\" }' | grep ^leaf");
  EXPECT_THAT(
      split(stacks),
      testing::AllOf(testing::SizeIs(testing::Gt(20U)),
                     testing::Each(testing::ContainsRegex("^leaf_.;outer_.;(run;)?main;"))));
}

TEST_F(LivePerfData, WarnsOfAStaleMap) {
  output_of(record("", "2 100000000 m"));
  const std::string map = "/tmp/perf-$(ls jit-*.dump | tr -dc 0-9).map";
  EXPECT_THAT(sh(fmt::format(
                  "perf script -F ip | sed 's/$/ 1 stale/' >{0}; jitfix perf.data; rm {0}", map)),
              ExitsWith(0, "if it is stale, remove it"));
}

}  // namespace
}  // namespace jitfix::test
