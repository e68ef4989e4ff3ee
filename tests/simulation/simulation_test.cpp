// The promise that whatever may be wrong is declared, held against a hostile JIT. For a longer run:
//
//     JITFIX_SEEDS=1-100000 build/jitfix_tests --gtest_filter='Simulation.Wrong*'
//
// Three of those seeds fail, on limits of symbols without times that jitfix-symbols(5) states. In
// 49963 two files begin alike by chance; in 70515 and 91732 a child inherits unlisted code.

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "simulation/scenario.h"
#include "support/callgrind_model.h"
#include "support/case.h"

namespace jitfix::simulation {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using test::split;

Extent seeds_to_run() {
  const char* wanted = std::getenv("JITFIX_SEEDS");
  std::string_view range = wanted != nullptr ? wanted : "1-1000";
  const std::uint64_t first = parse_decimal(take_until(range, '-')).value();
  return {first, parse_decimal(range).value_or(first)};
}

bool fits(const SourceFrame& shown, const SourceFrame& truth) {
  return (shown.file.empty() || shown.file == truth.file) &&
         (shown.line == 0 || shown.line == truth.line);
}

bool is_listing(const Frames& shown) {
  return !shown.empty() && contains(shown[0].function, " | ");
}

/// Anything may be left out, but all that is shown must be true.
bool is_true(const Frames& shown, const Frames& truth) {
  return shown.size() <= truth.size() &&
         std::equal(shown.begin(), shown.end(), truth.begin(), [](const auto& a, const auto& b) {
           return a.function == b.function && fits(a, b);
         });
}

/// Callgrind has the outermost function, and the position in the innermost one that is known.
std::vector<ShownStack> stacks_in_callgrind(const std::string& profile,
                                            const std::vector<const Event*>& samples) {
  std::vector<ShownStack> stacks(samples.size(), ShownStack(1));
  for (const auto& line : test::CallgrindModel(profile).lines) {
    if (line.function.starts_with("0x")) continue;
    const auto sample = static_cast<std::size_t>(std::countr_zero(line.cost));
    std::string_view name = line.function;
    take_prefix(name, "JS:*");
    const SourceFrame shown{std::string(contains(name, " | ") ? name : take_word(name)),
                            line.file == "???" ? "" : line.file, static_cast<unsigned>(line.line)};
    const Frames& truth = samples.at(sample)->stack.front().truth;
    const bool is_in_truth =
        std::ranges::any_of(truth, [&](const SourceFrame& one) { return fits(shown, one); });
    stacks[sample] = {{is_in_truth ? SourceFrame{shown.function, ""} : shown}};
  }
  return stacks;
}

class Simulation : public test::Case {
 protected:
  static std::string folder_of(const Scenario& scenario) { return std::to_string(scenario.seed); }

  void write_all(const std::string& folder, const Files& files) const {
    for (const auto& [name, content] : files) write(fs::path(folder) / name, content);
  }

  void write_files(const Scenario& scenario) const {
    write_all(folder_of(scenario), scenario.profiles());
    write_all(folder_of(scenario), scenario.symbols());
  }

  /// Rewrites each profile beside itself, and returns the reports by input.
  std::map<std::string, json> reports_of(const std::string& arguments) const {
    EXPECT_THAT(jitfix("-q --top 1000 --report report " + arguments), test::succeeds());
    std::map<std::string, json> reports;
    json all = json::parse(read("report"));
    for (json& one : all["profiles"]) {
      const std::string input = one["input"];
      reports[input] = std::move(one);
    }
    return reports;
  }

  std::vector<ShownStack> shown_in(const Scenario& scenario, const std::string& output) const {
    const std::string text = read(folder_of(scenario) + "/" + output);
    if (scenario.profile_kind == ProfileKind::kFolded) return stacks_in_folded(text);
    return scenario.profile_kind == ProfileKind::kCallgrind
               ? stacks_in_callgrind(text, scenario.samples())
               : stacks_in_script(text);
  }

  void expect_wrong_cost_is_inferred(const Scenario& scenario, const json& report) const {
    const bool has_bits = scenario.profile_kind >= ProfileKind::kCallgrind;
    const std::vector<ShownStack> shown = shown_in(scenario, "fixed.profile");
    const std::vector<const Event*> samples = scenario.samples();
    ASSERT_EQ(shown.size(), samples.size()) << scenario.spelled();
    std::uint64_t wrong = 0;
    std::string evidence;
    for (std::size_t index = 0; index < samples.size(); ++index) {
      const Frames& leaf = shown[index].front();
      if (!is_listing(leaf) && !is_true(leaf, samples[index]->stack.front().truth)) {
        wrong += has_bits ? std::uint64_t{1} << index : 1;
        const Event& sample = *samples[index];
        evidence += fmt::format("\n  {} at {:#x}, in process {} at {}", leaf[0].function,
                                sample.stack.front().address, scenario.world.process_of(sample),
                                sample.time);
      }
    }
    const std::uint64_t inferred = report["coverage"]["inferred"];
    EXPECT_TRUE(has_bits ? (wrong & ~inferred) == 0 : wrong <= inferred)
        << "wrong for certain, " << scenario.spelled() << evidence;
  }

  void expect_all_is_certain(const Scenario& scenario, const json& report) const {
    const bool has_callees = scenario.profile_kind == ProfileKind::kPerf &&
                             (scenario.symbol_kind == SymbolKind::kRanges ||
                              scenario.symbol_kind == SymbolKind::kV8LogAndDump);
    const std::vector<const Event*> samples = scenario.samples();
    bool is_exact = true;
    for (auto sample = samples.begin();
         const ShownStack& stack : shown_in(scenario, "fixed.profile")) {
      for (auto hit = (*sample++)->stack.begin(); const Frames& shown : stack) {
        const Frames& truth = (hit++)->truth;
        is_exact = is_exact && is_true(shown, truth) && shown.empty() == truth.empty() &&
                   (!has_callees || shown.size() == truth.size());
      }
    }
    EXPECT_TRUE(is_exact) << "clean but not exact, " << scenario.spelled();
    EXPECT_EQ(declared(report), 0U) << "clean but declared, " << scenario.spelled();
  }

  void check_batch(const Extent& seeds) const {
    std::vector<Scenario> scenarios;
    for (auto seed = static_cast<unsigned>(seeds.first); seed <= seeds.last; ++seed) {
      write_files(scenarios.emplace_back(seed));
    }
    const auto reports = reports_of("$(find [0-9]* -name profile -o -name data)");
    for (const Scenario& scenario : scenarios) {
      const json& report = reports.at(folder_of(scenario) + "/profile");
      expect_wrong_cost_is_inferred(scenario, report);
      if (scenario.is_clean()) expect_all_is_certain(scenario, report);
      if (scenario.profile_kind != ProfileKind::kPerf) continue;
      EXPECT_TRUE(reports.at(folder_of(scenario) + "/data")["coverage"] == report["coverage"])
          << "perf.data and its text differ, " << scenario.spelled();
    }
    output_of("rm -r [0-9]*");
  }
};

TEST_F(Simulation, WrongCostIsDeclaredCleanRunsAreCertainAndPerfsFormatsAgree) {
  constexpr std::uint64_t kBatch = 250;
  const Extent seeds = seeds_to_run();
  for (std::uint64_t first = seeds.first; first <= seeds.last; first += kBatch) {
    check_batch({first, std::min(first + kBatch - 1, seeds.last)});
  }
}

TEST_F(Simulation, WrongCostIsDeclaredAlsoWithTheSymbolsOfStrangers) {
  const Extent seeds = seeds_to_run();
  for (auto seed = static_cast<unsigned>(seeds.first); seed <= seeds.last; seed += 13) {
    Scenario scenario(seed);
    write_all(folder_of(scenario) + "/symbols", scenario.symbols());
    // Only the youngest process is profiled.
    std::erase_if(scenario.world.events, [&](const Event& event) {
      return event.kind == Event::Kind::kSample &&
             scenario.world.process_of(event) != scenario.world.lives.back().process;
    });
    if (scenario.samples().empty()) continue;
    write_all(folder_of(scenario), scenario.profiles());
    expect_wrong_cost_is_inferred(
        scenario, reports_of(fmt::format("{0}/profile -s {0}/symbols", seed)).begin()->second);
    fs::remove_all(path_of(folder_of(scenario)));
  }
}

TEST_F(Simulation, SymbolsMayBeFoundGivenOrPiped) {
  for (unsigned seed = 1; seed <= 35; ++seed) {
    const Scenario scenario(seed);
    write_files(scenario);
    const std::string profile = folder_of(scenario) + "/profile";
    const json found = fix(profile);
    const std::string expected = read("out");
    std::string given;
    std::string piped;
    std::string feeders = "rm -rf pipes && mkdir pipes";
    for (const json& file : found["symbols"]) {
      const fs::path path = file["path"].get<std::string>();
      given += " -s " + path.string();
      piped += " -s pipes/" + path.filename().string();
      feeders += fmt::format("; mkfifo pipes/{1}; cat {0} >pipes/{1} & :", path.string(),
                             path.filename().string());
    }
    EXPECT_EQ(fix(profile + given)["coverage"], found["coverage"]) << scenario.spelled();
    EXPECT_EQ(read("out"), expected) << scenario.spelled();
    EXPECT_EQ(output_of(fmt::format("{}; jitfix {}{} -o -", feeders, profile, piped)), expected)
        << scenario.spelled();
  }
}

TEST_F(Simulation, TheOrderOfTheSamplesChangesNothing) {
  for (unsigned seed = 1; seed <= 200; ++seed) {
    Scenario scenario(seed);
    if (scenario.profile_kind >= ProfileKind::kCallgrind) continue;
    write_files(scenario);
    std::ranges::reverse(scenario.world.events);
    write(folder_of(scenario) + "/reversed", scenario.profiles().at("profile"));
  }
  for (const auto& [input, report] : reports_of("*/profile */reversed")) {
    const std::string folder = fs::path(input).parent_path();
    std::vector<std::string> forwards = split(read(folder + "/fixed.profile"));
    std::vector<std::string> backwards = split(read(folder + "/fixed.reversed"));
    std::ranges::sort(forwards);
    std::ranges::sort(backwards);
    EXPECT_TRUE(forwards == backwards) << input;
  }
}

TEST_F(Simulation, PerfShowsInTheDataWhatTheTextShows) {
  REQUIRE_TOOLS("perf");
  for (unsigned seed = 5; seed <= 140; seed += 5) {
    const Scenario scenario(seed);
    write_files(scenario);
    const auto leaves = [&](const std::string& script) {
      std::vector<std::string> names;
      for (const std::string& line :
           split(output_of(script + " | grep -A1 cpu-clock | sed -n 's/^\\t *\\w* //p'"))) {
        names.push_back(line.substr(0, std::min(line.rfind("+0x"), line.rfind(" (/"))));
      }
      return names;
    };
    reports_of(fmt::format("{0}/profile {0}/data --inlines none", seed));
    const auto raw = leaves(fmt::format("perf script -i {}/data", seed));
    const auto shown = leaves(fmt::format("perf script -i {}/fixed.data", seed));
    const auto expected = leaves(fmt::format("cat {}/fixed.profile", seed));
    ASSERT_EQ(shown.size(), expected.size()) << scenario.spelled();
    for (std::size_t index = 0; index < shown.size(); ++index) {
      // perf 6.12 has no mappings at all for a thread that began after the main thread had ended.
      const bool is_lost = raw.at(index) == "[unknown] ([unknown])" && shown[index] == raw[index];
      EXPECT_TRUE(shown[index] == expected[index] || (is_lost && scenario.world.habits.has_threads))
          << shown[index] << " for " << expected[index] << ", " << scenario.spelled();
    }
  }
}

/// Each line is answered before the JIT goes on, as when it runs slowly under Valgrind.
TEST_F(Simulation, AFilterFollowsASymbolFileThatGrows) {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    const World world(seed, {.recompiles = seed % 2 == 0, .moves = true, .unloads = true}, 30);
    const bool is_xml = seed > 3;
    std::string script = fmt::format(R"(
      rm -f ranges; coproc jitfix - -s ranges --inlines none -q --report report
      ask() {{ echo "$1" >&"${{COPROC[1]}}"; read -r -t 100 line <&"${{COPROC[0]}}"; echo "$line"; }}
      start={}; )",
                                     is_xml ? "'<valgrindoutput>'" : "");
    std::vector<std::string> truth;
    for (const Event& event : world.events) {
      if (event.start != 0) script += fmt::format("printf '{}' >>ranges\n", range_lines_of(event));
      if (event.kind != Event::Kind::kSample) continue;
      const Hit& leaf = event.stack.front();
      script += fmt::format(
          fmt::runtime(is_xml
                           ? "ask \"$start<stack><frame><ip>{:#x}</ip></frame></stack>\"; start=\n"
                           : "ask '==7==    at {:#x}: ?\?\?'\n"),
          leaf.address);
      truth.push_back(leaf.truth.front().function);
    }
    script += is_xml ? "echo '</valgrindoutput>' >&\"${COPROC[1]}\"\n" : "";
    const auto answers =
        split(output_of(script + "process=$COPROC_PID; exec {COPROC[1]}>&-; wait $process"));
    ASSERT_EQ(answers.size(), truth.size());
    for (std::size_t index = 0; index < truth.size(); ++index) {
      EXPECT_THAT(answers[index], testing::ContainsRegex("[ >]" + truth[index] + "([ <]|$)| more"))
          << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace jitfix::simulation
