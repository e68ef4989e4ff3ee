#include <fmt/format.h>

#include "support/callgrind_model.h"
#include "support/text.h"

namespace jitfix::test {
namespace {

using CallgrindRecording = RecordingTest;

fs::path table_for(const fs::path& recording, const fs::path& symbols) {
  const bool is_dump = contains(symbols.filename().native(), ".dump");
  if (is_dump && fs::exists(recording / "expected-dump.tsv")) {
    return recording / "expected-dump.tsv";
  }
  return recording / "expected.tsv";
}

TEST_P(CallgrindRecording, MatchesItsTable) {
  const fs::path profile = GetParam() / "callgrind.out.gz";
  const CallgrindModel before(read(profile));
  for (const fs::path& symbols : files_in(GetParam(), "@(symbols.*|objects)")) {
    SCOPED_TRACE(symbols);
    rewrite_and_check(profile, symbols, "--reuse last");
    const CallgrindModel after(read("out"));
    EXPECT_EQ(after.totals, before.totals);
    // Erlang's own profile has calls whose cost belongs to no target.
    if (GetParam().filename() != "erlang") {
      EXPECT_EQ(after.unbalanced().size(), before.unbalanced().size());
    }
    if (!fs::exists(table_for(GetParam(), symbols))) continue;
    const Costs expected = read_table(read(table_for(GetParam(), symbols)));
    EXPECT_EQ(after.self_costs("[jit]", expected), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(, CallgrindRecording, testing::ValuesIn(recordings("callgrind")),
                         recording_name);

class Callgrind : public Sandbox {
 protected:
  Result run(const fs::path& recording, const std::string& symbols,
             const std::string& options = "") const {
    return jitfix(fmt::format("{} -s {} -o out {}", quote(recording / "callgrind.out.gz"),
                              quote(recording / symbols), options));
  }

  CallgrindModel model_of(const fs::path& recording, const std::string& symbols,
                          const std::string& options = "") const {
    EXPECT_THAT(run(recording, symbols, options), succeeds());
    return CallgrindModel(read("out"));
  }
};

TEST_F(Callgrind, JumpsAndFallThroughsBecomeCalls) {
  const CallgrindModel model = model_of(testdata("callgrind/tiny-instr"), "symbols.ranges");
  EXPECT_EQ(model.call_counts(), (Costs{{"mid(int, char const*) -> leaf", 100},
                                        {"mid(int, char const*) -> tail_target", 100},
                                        {"fall_a -> fall_b", 100}}));
  EXPECT_EQ(model.inclusive_costs().at("fall_a"), 100U * (101 + 142));
}

TEST_F(Callgrind, AddressesInChainsOfCallersAreNamed) {
  const CallgrindModel model = model_of(testdata("callgrind/tiny-callers"), "symbols.ranges");
  std::set<std::string> names;
  for (const auto& line : model.lines) names.insert(line.function);
  EXPECT_THAT(names, testing::Contains("helper'mid(int, char const*)'main"));
  EXPECT_THAT(read("out"), Not(HasSubstr("0x000000000483c0")));
}

TEST_F(Callgrind, WithoutAddressesItSaysHowToGetThem) {
  EXPECT_THAT(run(testdata("callgrind/tiny-default"), "symbols.ranges"),
              ExitsWith(0, "--dump-instr=yes --collect-jumps=yes"));
}

TEST_F(Callgrind, TheEntryAddressTellsGenerationsApart) {
  const fs::path recording = testdata("callgrind/evict-moved");
  for (const char* symbols : {"symbols.ranges", "symbols.dump"}) {
    EXPECT_EQ(model_of(recording, symbols).self_costs(), read_table(read(recording / "truth.tsv")));
  }
  EXPECT_THAT(run(recording, "symbols.ranges", "--reuse error"),
              ExitsWith(1, "several names claim"));
}

TEST_F(Callgrind, GenerationsWithOneEntryAreShared) {
  const fs::path recording = testdata("callgrind/evict-same-entry");
  Costs expected;
  for (const auto& [name, cost] : read_table(read(recording / "truth.tsv"))) {
    expected[fmt::format("gen2_{0} | gen1_{0} | gen0_{0}", name.substr(5))] += cost;
  }
  EXPECT_EQ(model_of(recording, "symbols.ranges").self_costs(), expected);
  EXPECT_THAT(run(recording, "symbols.ranges"), ExitsWith(0, "keep the JIT from freeing code"));
}

TEST_F(Callgrind, AnnotateHasNothingNewToSay) {
  REQUIRE_TOOLS("callgrind_annotate");
  for (const char* name : {"tiny-default", "tiny-instr", "tiny-bss", "tiny-callers"}) {
    const fs::path recording = testdata("callgrind") / name;
    write("before", read(recording / "callgrind.out.gz"));
    output_of("jitfix before -o after -s " + quote(recording / "symbols.ranges"));
    const Result shown = sh("callgrind_annotate --auto=no after");
    EXPECT_EQ(shown.err, sh("callgrind_annotate --auto=no before").err) << name;
    EXPECT_THAT(shown.out, testing::ContainsRegex("200,500 .*leaf.* \\[\\[jit\\]\\]")) << name;
  }
}

TEST_F(Callgrind, EqualsValgrindsOwnProfileOfATwinWithSymbols) {
  const fs::path recording = testdata("callgrind/sqlite-twin");
  const CallgrindModel model = model_of(recording, "symbols.ranges");
  CallgrindModel reference(
      replace_all(read(recording / "reference.callgrind.out.gz"), "(below main)", "_start"));
  const Costs expected = read_table(read(recording / "expected.tsv"));
  const auto mark = [&](CallgrindModel::Line& line) {
    if (!contains(line.object, ".so") && expected.contains(split(line.function, '\'')[0])) {
      line.object = "[jit]";
    }
  };
  for (auto& line : reference.lines) mark(line);
  for (auto& call : reference.calls) mark(call.site), mark(call.target);
  EXPECT_EQ(model.self_costs(), reference.self_costs());

  const auto between_functions = [](Costs counts) {
    std::erase_if(counts, [](const auto& edge) {
      return split(edge.first, ' ')[0] == split(edge.first, ' ')[2];
    });
    return counts;
  };
  EXPECT_EQ(between_functions(model.call_counts()), between_functions(reference.call_counts()));
  EXPECT_EQ(between_functions(model.call_counts()).size(), 1703U);

  const Costs inclusive = model.inclusive_costs();
  std::uint64_t error = 0;
  for (const auto& [name, cost] : reference.inclusive_costs()) {
    error += std::max(cost, inclusive.at(name)) - std::min(cost, inclusive.at(name));
  }
  EXPECT_LT(error, total(reference.inclusive_costs()) / 100);
}

TEST_F(Callgrind, LlvmCostHasSourceLines) {
  for (const auto& [name, symbols] :
       {std::pair{"llvm-mcjit", "symbols.dump"}, {"llvm-orc-objects", "objects"}}) {
    const CallgrindModel model = model_of(testdata("callgrind") / name, symbols);
    std::uint64_t placed = 0;
    for (const auto& line : model.lines) {
      if (line.file.ends_with("kernels.c") && line.line != 0) placed += line.cost;
    }
    EXPECT_GT(placed, total(model.self_costs()) / 100 * 95) << name;
  }
}

TEST_F(Callgrind, NodesFunctionsLieInTheFilesThatTheirNamesSay) {
  const CallgrindModel model = model_of(testdata("callgrind/node-js"), "symbols.dump.gz");
  std::set<std::string> files;
  for (const auto& line : model.lines) {
    if (contains(line.function, "/hot.js:")) files.insert(line.file);
  }
  EXPECT_THAT(files, testing::ElementsAre(testing::EndsWith("/hot.js")));
}

TEST_F(Callgrind, ReadsPyPysLogDirectly) {
  const fs::path recording = testdata("callgrind/pypy");
  const std::string pattern =
      R"(^(?P<name>.*) has address.*\n.*\n.*: (?P<start>0x\w+)\n.*\n.*\n *end: (?P<end>0x\w+))";
  EXPECT_EQ(
      model_of(recording, "pypy.log", "--symbols-pattern " + shell_word(pattern)).self_costs(),
      read_table(read(recording / "expected.tsv")));
}

TEST_F(Callgrind, MergesTiers) {
  const Costs costs =
      model_of(testdata("callgrind/node-wasm"), "symbols.map.gz", "--merge-tiers").self_costs();
  const Costs tiers = read_table(read(testdata("callgrind/node-wasm/expected.tsv")));
  EXPECT_EQ(costs.at("JS:wasm_sieve-1"),
            tiers.at("JS:wasm_sieve-1-turbofan") + tiers.at("JS:wasm_sieve-1-liftoff"));
}

TEST_F(Callgrind, SaysThatNearlyAllOfAChurningNodeIsShared) {
  EXPECT_THAT(run(testdata("callgrind/node-reuse"), "symbols.map.gz").err,
              testing::ContainsRegex("99\\.9% of the anonymous cost is shared.*To avoid that"));
}

TEST_F(Callgrind, OtherProducersFilesComeBackUnchanged) {
  if (!fs::exists(corpus("public"))) {
    GTEST_SKIP() << "these files belong to others, and are in the corpus alone";
  }
  write("far.ranges", "0x77771000 0x77772000 x\n");
  write("low.ranges", "0x1000 0x30000 x\n");
  for (const fs::path& file : files_in(corpus("public"), "!(README.md|cachegrind-ann1.out)")) {
    const bool is_stripped = file.filename() == "callgrind-3.19-date.out";
    EXPECT_THAT(jitfix(quote(file) + " -o out -s " + (is_stripped ? "low.ranges" : "far.ranges")),
                succeeds());
    EXPECT_TRUE(read("out") == read(file)) << file;
  }
}

TEST_F(Callgrind, EmittedCodeHasAnInstructionAtEachAddressWithCost) {
  REQUIRE_TOOLS("objdump");
  const CallgrindModel model =
      model_of(testdata("callgrind/llvm-mcjit"), "symbols.dump", "--emit-elf code.so");
  const std::string listing = output_of("objdump -d --insn-width=16 code.so");
  EXPECT_EQ(model.self_costs(path_of("code.so")),
            read_table(read(testdata("callgrind/llvm-mcjit/expected.tsv"))));
  for (const auto& line : model.lines) {
    if (line.object != path_of("code.so")) continue;
    EXPECT_THAT(listing, HasSubstr(fmt::format(" {:x}:\t", line.address)));
  }
}

}  // namespace
}  // namespace jitfix::test
