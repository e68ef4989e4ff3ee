#include <re2/re2.h>

#include "support/callgrind_model.h"
#include "support/case.h"
#include "support/pprof_viewers.h"

namespace jitfix::test {
namespace {

/// The tables leave out V8's tag and tier.
std::string plain(std::string name) {
  RE2::GlobalReplace(&name, R"((^|;)(?:JS|Script|Eval):(?:o?[~^+*]'?)?)", R"(\1)");
  return name;
}

class Inlining : public Case {
 protected:
  void unpack(const std::string& name) const {
    output_of("cp -r " + quote(testdata("inlining") / name) + "/. . && touch *");
  }

  /// The stacks of one address each in perf's text with source lines, spelled as in the tables.
  Costs stacks_in_script(bool with_files) const {
    Costs costs;
    std::string stack;
    std::string name;
    std::uint64_t count = 0;
    for (const std::string& line : split(read("out"))) {
      std::string file;
      std::string number;
      if (RE2::PartialMatch(line, R"( (\d+) cpu-clock)", &count)) stack.clear();
      if (RE2::PartialMatch(line, R"(^\t *\w+ (.*)\+0x)", &name) || name.empty()) continue;
      if (!RE2::FullMatch(line, R"(  (\S+):(\d+).*)", &file, &number)) number = "0";
      if (with_files) number.insert(0, fmt::format("{}:", file));
      if (!stack.empty()) stack.insert(0, ";");
      stack.insert(0, fmt::format("{}@{}", plain(std::exchange(name, {})), number));
      if (!line.ends_with("(inlined)")) costs[stack] += count;
    }
    return costs;
  }

  /// Has each anonymous leaf of `perf.txt.gz` named as a call graph with source lines.
  Costs leaves_of_script() const {
    output_of(
        R"(zcat perf.txt.gz | awk '/cpu-clock/ { sub(/ [0-9]+ cpu-clock:[a-z:]*/, " 1 cpu-clock:"); split($0, part, "cpu-clock:"); print part[1] "cpu-clock: "; if (part[2] ~ /[^ ]/) $0 = part[2]; else getline; if ($0 !~ /\[unknown\]/) next; sub(/^[ \t]+/, ""); printf "\t    %s\n  ??:0\n\n", $0 }' >leaves)");
    fix("leaves");
    return stacks_in_script(false);
  }

  /// The same for each instruction of a Callgrind profile that got a name.
  Costs instructions_of(const std::string& profile, const std::string& symbols,
                        bool with_files) const {
    fix(profile + symbols);
    std::string script;
    for (const auto& line : CallgrindModel(read("out")).lines) {
      if (line.object == "[jit]") {
        script += fmt::format("vm {} cpu-clock: \n\t{:16x} [unknown] (//anon)\n  ??:0\n\n",
                              line.cost, line.address);
      }
    }
    write("script", replace_all(script, "vm ", "vm                  "));
    fix("script --format perf-script" + symbols);
    return stacks_in_script(with_files);
  }

  void expect_table(const Costs& costs) const {
    Costs found = costs;
    Costs expected;
    for (const auto& [stack, cost] : read_table(read("expected-lines.tsv"))) {
      // Perf's text has no way to give a file without a line.
      expected[replace_all(stack, "@app.c:0", "@??:0")] = cost;
    }
    std::erase_if(found, [](const auto& row) { return row.second == 0; });
    EXPECT_EQ(found, expected);
    Costs without_lines;
    for (auto [stack, cost] : found) {
      std::string names = stack;
      RE2::GlobalReplace(&names, "@[^;]*", "");
      without_lines[names] += cost;
    }
    EXPECT_EQ(without_lines, read_table(read("expected.tsv")));
  }
};

TEST_F(Inlining, V8sLogUnderPerfMatchesItsTable) {
  unpack("v8-perf-script");
  expect_table(leaves_of_script());
}

TEST_F(Inlining, V8sMovesGiveEachSampleToItsPhase) {
  unpack("v8-moves");
  expect_table(leaves_of_script());
  const auto report = fix("perf.txt.gz");
  EXPECT_EQ(report["coverage"]["shared"], 0);
  EXPECT_GT(report["coverage"]["inferred"], 100) << "the clock is an estimate";
  std::size_t checked = 0;
  for (const std::string& line : split(read("out"))) {
    std::string time;
    std::string loop;
    if (!RE2::PartialMatch(line, R"( (\d+\.\d+): .*\b(loop\d+) )", &time, &loop)) continue;
    const auto holds_sample = [&](const std::string& phase) {
      const std::vector<std::string> cells = split(phase, '\t');
      return cells.at(0) == loop && parse_seconds(time) >= std::stoull(cells.at(1)) &&
             parse_seconds(time) <= std::stoull(cells.at(2));
    };
    EXPECT_THAT(split(read("phases.tsv")), testing::Contains(testing::Truly(holds_sample))) << line;
    ++checked;
  }
  EXPECT_GT(checked, 160U);
}

TEST_F(Inlining, V8sLogUnderCallgrindMatchesItsTable) {
  unpack("v8-callgrind");
  // The log has no positions for this code, so it is shown on the line where its function starts.
  write("expected-lines.tsv", replace_all(read("expected-lines.tsv"), ":536:21@0", ":536:21@536"));
  expect_table(instructions_of("callgrind.out.12103.gz", " -s isolate-*", false));
}

TEST_F(Inlining, DwarfUnderCallgrindMatchesItsTable) {
  unpack("llvm-callgrind");
  expect_table(instructions_of("callgrind.out.16104.gz", " -s jit-objects/0.o", true));
}

TEST_F(Inlining, CallgrindShowsACalleeByItsFileOrAsAFunction) {
  unpack("llvm-callgrind");
  const std::string arguments = "callgrind.out.16104.gz -s jit-objects/0.o";
  const auto cost_in_header = [&] {
    std::uint64_t cost = 0;
    for (const auto& line : CallgrindModel(read("out")).lines) {
      cost += line.object == "[jit]" && line.file.ends_with("hash.h") ? line.cost : 0;
    }
    return cost;
  };
  const auto report = fix(arguments);
  // Each sum has what expected.tsv gives under run, and under main.
  EXPECT_EQ(cost_in_header(), 1'600'000U + 1'800U);
  EXPECT_THAT(report["coverage"]["inlined"],
              testing::Contains(nlohmann::json{
                  {"name", "rotate"}, {"cost", 800'000}, {"own_cost", 800'000}, {"into", "run"}}));
  const CallgrindModel whole(read("out"));
  EXPECT_THAT(fix(arguments + " --inlines none")["coverage"]["inlined"], testing::IsEmpty());
  EXPECT_EQ(cost_in_header(), 0U);

  EXPECT_THAT(fix(arguments + " --inlines functions")["notes"].dump(), HasSubstr("is unknown"));
  const CallgrindModel split_off(read("out"));
  EXPECT_EQ(split_off.self_costs().at("mix (inlined)"), 800'000U + 1'000U);
  EXPECT_EQ(split_off.inclusive_costs().at("mix (inlined)"), 1'600'000U + 1'800U);
  EXPECT_EQ(split_off.inclusive_costs().at("run"), whole.inclusive_costs().at("run"));
  EXPECT_EQ(split_off.unbalanced(), whole.unbalanced());
  fix(arguments + " --inlines functions --to cachegrind");
  EXPECT_EQ(CallgrindModel(read("out")).self_costs("").at("rotate (inlined)"), 800'000U + 800U);
}

TEST_F(Inlining, PprofsViewersShowTheCallees) {
  REQUIRE_TOOLS("go google-pprof");
  unpack("llvm-pprof");
  Costs expected;
  for (const auto& [stack, cost] : read_table(read("expected.tsv"))) {
    expected[split(stack, ';').back() + (contains(stack, ";") ? " (inline)" : "")] += cost;
  }
  const auto shown_by = [&](const std::string& viewer) {
    Costs flat = Top(output_of(top_command(viewer, path_of("out"), false))).flat;
    std::erase_if(flat, [&](const auto& row) { return !expected.contains(row.first); });
    return flat;
  };
  fix("cpu.prof -s jit-objects/0.o");
  EXPECT_EQ(shown_by("google-pprof /bin/true"), expected);
  ASSERT_TRUE(exists("cpu.prof"));
  output_of("go tool pprof -proto -symbolize=none " + quote(path_of("cpu.prof")) + " >cpu.pb.gz");
  fix("cpu.pb.gz -s jit-objects/0.o");
  EXPECT_EQ(shown_by("go"), expected);
}

constexpr std::string_view kRanges =
    "#+t 5\n0x1000 0x1020 run\n#+f 0 /a.js\trun\n#+f 1 /b.js\tmix\n#+p 4 8 0:13 1:4\n";

TEST_F(Inlining, EachTextHasItsOwnConvention) {
  for (
      const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
          {"main;0x1004 3\n", "main;run;mix_[i] 3\n"},
          {"vm 7 \n\t            1004 [unknown] (/tmp/perf-7.map)\n",
           "vm 7 \n\t            1004 mix+0x4 (inlined)\n\t            1004 run+0x4 "
           "(/tmp/perf-7.map)\n"},
          {"==7==    at 0x1004: ???\n",
           "==7==    at 0x1004: mix (b.js:4)\n==7==    by 0x1004: run (a.js:13)\n"},
          {"\ncmd: x\ntime_unit: i\nn1: 8 0x1004: ???\n n0: 8 0x9: main\n",
           "\ncmd: x\ntime_unit: i\nn1: 8 0x1004: mix (b.js:4)\n n1: 8 0x1004: run (a.js:13)\n  "
           "n0: 8 0x9: main\n"},
          {R"({"dhatFileVersion":2,"pps":[{"tb":8,"fs":[0,1]}],"ftbl":["0x1004: ???","main"]})",
           R"x({"dhatFileVersion":2,"pps":[{"tb":8,"fs":[0,2,1]}],"ftbl":["0x1004: mix (b.js:4)","main")x"
           "\n"
           R"x(  ,"0x1004: run (a.js:13)"]})x"},
          {"<valgrindoutput><frame><ip>0x1004</ip></frame></valgrindoutput>",
           "<valgrindoutput><frame><ip>0x1004</ip><fn>mix</fn><dir></dir><file>b.js</file><line>4</"
           "line></frame><frame><ip>0x1004</ip><fn>run</fn><dir></dir><file>a.js</file><line>13</"
           "line></frame></valgrindoutput>"},
          {"--- symbol\nbinary=vm\n0x1005 0x1005\n---\nheap profile: 1: 1 [1: 1] @ heapprofile\n1: "
           "1 [1: 1] @ 0x1005\n",
           "--- symbol\nbinary=vm\n0x1005 run--mix\n---\nheap profile: 1: 1 [1: 1] @ "
           "heapprofile\n1: 1 [1: 1] @ 0x1005\n"}}) {
    write("profile", before);
    write("symbols", kRanges);
    rewrite_and_check("profile", "symbols");
    EXPECT_EQ(read("out"), after);
  }
}

TEST_F(Inlining, CyclicOrAbsurdlyDeepInliningIsRefused) {
  write("profile", "main;0x1004 3\n");
  write("log",
        "v8-version,11\ncode-creation,JS,13,5,0x1000,32,f "
        "a.js:1:1,0x9,*\ncode-source-info,0x1000,1,0,9,C0O1I0,FO1I1FO2I0,\n");
  EXPECT_THAT(jitfix("profile -s log"), ExitsWith(1, "log:3: inlining goes round in a cycle"));
  write("ranges", kRanges);
  output_of("echo '#+p 8 9' $(yes 1:1 | head -300; :) >>ranges");
  EXPECT_THAT(jitfix("profile -s ranges"), ExitsWith(1, "deeper than the limit of 256"));
}

TEST_F(Inlining, ALogIsUsedAsFarAsItGoesAndOnlyIfItHasCode) {
  write("stacks.7", "main;0x1004 3\n");
  write("perf-7.map", "1000 20 mapped\n");
  write("isolate-0x1-7-v8.log", "v8-version,11\nv8-platform,linux\n");
  EXPECT_EQ(hottest(fix("stacks.7")), (Costs{{"mapped", 3}}));
  write("isolate-0x2-7-v8.log",
        "v8-version,11\ncode-creation,JS,13,5,0x1000,32,a,\nb /\\xe9\\x2C.js:1:1,0x9,*\ncode-cre");
  const auto report = fix("stacks.7");
  EXPECT_EQ(hottest(report), (Costs{{"JS:*a,\\nb /é,.js:1:1", 3}}));
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("cut off"));
}

}  // namespace
}  // namespace jitfix::test
