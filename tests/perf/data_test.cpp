#include <re2/re2.h>

#include "support/case.h"
#include "support/hotspot.h"
#include "support/perf_data_builder.h"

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

  bool is_hotspot_packaged() const {
    return missing(kHotspotParser).empty() || sh("apt-cache show hotspot").status == 0;
  }

  void expect_the_same_in_hotspot(const std::string& file) const {
    Costs costs = samples_in_hotspot(
        output_of(fmt::format("DEBUGINFOD_URLS= {} --input {}", kHotspotParser, file)));
    const Costs expected = shown(file);
    EXPECT_THAT(expected, testing::SizeIs(testing::Gt(2U)));
    for (const auto& [name, count] : expected) EXPECT_EQ(costs[name], count) << name;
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

std::vector<fs::path> perf_data_recordings() {
  std::vector<fs::path> found = recordings("perf-data");
  for (const fs::path& folder : recordings("runtimes")) {
    if (fs::exists(folder / "perf.data.gz")) found.push_back(folder);
  }
  return found;
}

INSTANTIATE_TEST_SUITE_P(, PerfDataRecording, testing::ValuesIn(perf_data_recordings()),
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

constexpr std::uint64_t kHot = 0x7f0000001010;
constexpr std::uint64_t kCold = 0x7f0000002010;
constexpr std::uint64_t kCaller = 0x7f0000003010;

/// Recordings that are written here, in layouts that the installed perf may not make.
class BuiltPerfData : public PerfData {
 protected:
  BuiltPerfData() {
    write("symbols", "7f0000001000 20 hot\n7f0000002000 20 cold\n7f0000003000 20 caller\n");
  }

  static PerfDataBuilder three_samples(const std::string& object = "//anon") {
    PerfDataBuilder builder;
    builder.mmap({}, 1, 0x7f0000000000, 0x10000, object);
    return builder.sample({}, 2, {kHot}).sample({}, 3, {kHot}).sample({}, 4, {kCold});
  }

  const Costs three_samples_ = {{"cold", 1}, {"hot", 2}};
};

TEST_F(BuiltPerfData, CodeInADeletedFileIsAnonymous) {
  write("perf.data", three_samples("/tmp/code-1 (deleted)").bytes());
  fix("perf.data -s symbols");
  EXPECT_EQ(shown("out"), three_samples_);
  EXPECT_EQ(jitfix("perf.data -s <(tail -n 2 symbols) --min-coverage 50").status, 3);
}

TEST_F(BuiltPerfData, TheAttributesMayComeLast) {
  std::string bytes = three_samples().bytes();
  std::string new_place;
  put(new_place, bytes.size(), 8);
  bytes += bytes.substr(get(bytes, 24, 8), get(bytes, 32, 8));
  bytes.replace(get(bytes, 24, 8), get(bytes, 32, 8), get(bytes, 32, 8), '\0');
  write("perf.data", bytes.replace(24, 8, new_place));
  fix("perf.data -s symbols");
  EXPECT_EQ(shown("out"), three_samples_);
}

TEST_F(BuiltPerfData, ACopyOfTheKernelIsKept) {
  write("perf.data/data", three_samples().bytes());
  write("perf.data/kcore_dir/kallsyms", "ffffffff81000000 T _text\n");
  write("perf.data/kcore_dir/modules", "");
  fix("perf.data -s symbols");
  EXPECT_EQ(shown("out"), three_samples_);
  EXPECT_EQ(read("out/kcore_dir/kallsyms"), "ffffffff81000000 T _text\n");
}

TEST_F(BuiltPerfData, DeferredFramesAreMappedBeforeTheirRecord) {
  write("perf.data", three_samples().deferred_sample({}, 5, {kHot, kCaller}).bytes());
  EXPECT_EQ(hottest(fix("perf.data -s symbols")), (Costs{{"cold", 1}, {"hot", 3}}));
  std::vector<std::uint64_t> mapped_before;
  const std::string out = read("out");
  for (std::size_t at = get(out, 40, 8); get(out, at, 4) != 22; at += get(out, at + 6, 2)) {
    if (get(out, at, 4) == 10) mapped_before.push_back(get(out, at + 16, 8));
  }
  EXPECT_THAT(mapped_before, testing::Contains(0x7f0000003000));
}

TEST_F(BuiltPerfData, AVeryLongRoundIsSortedWhole) {
  constexpr std::uint64_t kSamples = 540'000;
  constexpr std::uint32_t kFinishedRound = 68;
  PerfDataBuilder data;
  data.mmap({}, 1, kHot & ~0xfffULL, 0x1000);
  for (std::uint64_t time = 10; time < 10 + kSamples; ++time) data.sample({}, time, {kHot});
  // Another processor's buffer, with an mprotect early in the round.
  write("perf.data",
        data.mmap({}, 100, kHot & ~0xfffULL, 0x1000).record(kFinishedRound, 0, "").bytes());
  fix("perf.data -s symbols");
  EXPECT_EQ(shown("out"), (Costs{{"hot", kSamples}}));
}

TEST_F(BuiltPerfData, TheLastTwoSymbolsAreNoFunctions) {
  write("perf.data", three_samples().bytes());
  fix("perf.data -s symbols --emit-elf jit.so");
  EXPECT_EQ(output_of("nm -n jit.so | tail -2 | cut -d' ' -f3- | uniq"), "[end of jit code]\n");
}

TEST_F(BuiltPerfData, WhatPerfReportPrintsIsRefused) {
  write("perf.data", three_samples().bytes());
  output_of("perf report --stdio -i perf.data >table");
  EXPECT_THAT(jitfix("table -s symbols"), ExitsWith(1, "give jitfix the perf.data itself"));
}

TEST_F(BuiltPerfData, HotspotTellsInlinedCodeAtAReusedAddressApart) {
  if (!is_hotspot_packaged()) GTEST_SKIP() << "Hotspot is not packaged for this system";
  REQUIRE_TOOLS(kHotspotParser);
  std::string ranges;
  PerfDataBuilder data;
  data.mmap({}, 1, 0x7f0000000000, 0x10000);
  for (std::uint64_t second = 1; second <= 3; ++second) {
    ranges += fmt::format(
        "#+t {0}000000000\n0x7f0000001000 0x7f0000001020 f{0}\n"
        "#+f 1 a.c\tf{0}\n#+f 2 a.c\tcallee{0}\n#+p 0 20 1:1 2:5\n",
        second);
    data.sample({}, second * 1'000'000'000 + 500'000'000, {kHot});
  }
  write("perf.data", data.bytes());
  write("symbols", ranges);
  fix("perf.data -s symbols");
  expect_the_same_in_hotspot("out");
}

TEST_F(BuiltPerfData, InjectedCodeIsSaidToStay) {
  write("perf.data", three_samples("/tmp/jitted-7-1.so").bytes());
  EXPECT_THAT(jitfix("perf.data -s symbols --merge-tiers"), ExitsWith(0, "stays as it is"));
}

TEST_F(BuiltPerfData, MergedTiersAreOneRow) {
  write("perf.data", three_samples().bytes());
  write("symbols", "7f0000001000 20 JS:*fib a.js:1:1\n7f0000002000 20 JS:^fib a.js:1:1\n");
  fix("perf.data -s symbols --merge-tiers");
  EXPECT_THAT(output_of("perf report -i out --stdio --no-children -g none --sort sym"),
              testing::ContainsRegex("100.00% +\\[\\.\\] JS:fib"));
}

TEST_F(BuiltPerfData, InlinedCalleesCanBeRows) {
  write("perf.data", three_samples().bytes());
  write("symbols",
        "0x7f0000001000 0x7f0000001020 outer\n#+f 1 a.js\touter\n#+f 2 a.js\tcallee\n#+p 8 18 1:13 "
        "2:4\n"
        "0x7f0000002000 0x7f0000002020 whole\n");
  fix("perf.data -s symbols --inlines functions");
  EXPECT_EQ(shown("out"), (Costs{{"callee", 2}, {"whole", 1}}));
}

TEST_F(BuiltPerfData, TheSummaryRanksByOwnCost) {
  PerfDataBuilder builder = three_samples().mmap({}, 5, 0x400000, 0x1000, "/bin/vm");
  for (std::uint64_t time = 6; time < 13; ++time) builder.sample({}, time, {0x400010, kCaller});
  write("perf.data", builder.bytes());
  EXPECT_THAT(
      jitfix("perf.data -s symbols").err,
      testing::ContainsRegex(
          "native callees\n +20.0% +2 \\(20.0%\\) +hot\n.* cold\n +0.0% +0 \\(70.0%\\) +caller"));
  const auto coverage = fix("perf.data -s symbols")["coverage"];
  EXPECT_EQ(coverage["hottest"][0]["cost"], 7);
  EXPECT_EQ(coverage["hottest_by_own_cost"][0]["name"], "hot");
}

TEST_F(BuiltPerfData, ChildrenThatCameAndWentTakeNoMemory) {
  if (JITFIX_SANITIZED) GTEST_SKIP() << "a sanitizer needs more address space than the limit";
  PerfDataBuilder builder;
  std::string symbols;
  builder.mmap({}, 1, kHot, 1 << 20);
  for (std::uint64_t index = 0; index < 5000; ++index) {
    symbols += fmt::format("{:x} 20 f{}\n", kHot + 64 * index, index);
    builder.sample({}, 2 + index, {kHot + 64 * index});
  }
  for (std::uint32_t child = 10'000; child < 40'000; child += 3) {
    builder.fork({child}, PerfDataBuilder::kProcess, child)
        .exec(child, child + 1)
        .exit({child}, child + 2);
  }
  write("perf.data", builder.bytes());
  write("symbols", symbols);
  EXPECT_THAT(sh("ulimit -d 300000; jitfix perf.data -s symbols"),
              ExitsWith(0, "in 5,000 functions"));
}

TEST_F(BuiltPerfData, AnOptionWithoutEffectIsNoted) {
  write("perf.data", three_samples().bytes());
  write("maps", "00400000-00401000 r-xp 00000000 00:00 1 /bin/vm\n");
  EXPECT_THAT(jitfix("perf.data -s symbols --maps maps"), ExitsWith(0, "--maps has no effect"));
  write("folded", "main;0x7f0000001010 1\n");
  EXPECT_THAT(jitfix("folded -s symbols --inlines functions"),
              ExitsWith(0, "--inlines functions has no effect"));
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

TEST_F(LivePerfData, HotspotShowsWhatPerfShows) {
  if (!is_hotspot_packaged()) GTEST_SKIP() << "Hotspot is not packaged for this system";
  REQUIRE_TOOLS(kHotspotParser);
  for (const auto& [options, jit] : {std::pair{"", "w"},
                                     {"-g", "rmf"},
                                     {"--call-graph dwarf,512", "r"},
                                     {"--call-graph dwarf,512", "w"}}) {
    SCOPED_TRACE(fmt::format("{} {}", options, jit));
    output_of("rm -rf perf.data* *.dump; " + record(options, std::string("12 10000000 ") + jit));
    fix("perf.data");
    expect_the_same_in_hotspot("out");
  }
}

TEST_F(LivePerfData, TheBuildIdsInMappingsStayListed) {
  output_of(record("--buildid-mmap", "2 50000000 -"));
  fix("perf.data");
  // Once there is a table of build ids, perf lists nothing else.
  constexpr std::uint64_t kHasTable = 1 << 2;
  EXPECT_EQ(get(read("out"), 72, 8) & kHasTable, get(read("perf.data"), 72, 8) & kHasTable);
  EXPECT_THAT(output_of("perf buildid-list -H -i out"),
              testing::ContainsRegex("[0-9a-f]{40} .*/jit.so"));
  EXPECT_THAT(shown("out"), testing::Contains(testing::Key("leaf_2")));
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
              ExitsWith(0, "if the map is stale, remove it"));
}

}  // namespace
}  // namespace jitfix::test
