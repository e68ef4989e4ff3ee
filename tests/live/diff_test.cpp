#include "support/case.h"

namespace jitfix::test {
namespace {

using nlohmann::json;

/// `jitfix diff` on three builds: `old`, one with a `remark` on top, and a `slower` one.
class LiveDiff : public Case {
 protected:
  void write_builds(const std::string& file, const std::string& comment,
                    const std::string& source) const {
    write("old/" + file, replace_all(source, "TURNS", "200"));
    write("remark/" + file, comment + " A remark.\n" + replace_all(source, "TURNS", "200"));
    write("slower/" + file, comment + " A remark.\n" + replace_all(source, "TURNS", "800"));
  }

  void record_builds(const std::string& command) const {
    output_of("for build in old remark slower; do (cd $build && " + command + ") || exit; done");
  }

  json compare_with(const std::string& build) const {
    return json::parse(output_of(fmt::format(
        "jitfix diff old/run.json {}/run.json --max-increase 1 --report - || true", build)));
  }

  void expect_only_the_loop_shows(const std::string& function) const {
    const json slower = compare_with("slower");
    EXPECT_EQ(slower["exit_status"], 3);
    const json& first = slower["functions"][0];
    EXPECT_EQ(first["name"], function);
    EXPECT_GT(first["new"], 2 * first["old"].get<std::uint64_t>());
    EXPECT_GT(first["old"], 0);
  }

  void expect_the_remark_changes_nothing() const {
    const json remark = compare_with("remark");
    EXPECT_EQ(remark["exit_status"], 0) << remark["total"];
    const json& first = remark["functions"][0];
    EXPECT_NEAR(first["new"], first["old"], remark["anonymous"]["old"].get<double>() / 200)
        << first;
  }
};

constexpr std::string_view kScript = R"(
  function same(n) { let s = 1; for (let i = 0; i < n; i++) s = (Math.imul(s, 31) + i) | 0; return s; }
  function slow(n) { let s = 1; for (let i = 0; i < n; i++) s = (s + i) | 0; return s; }
  function both() { return same(600) ^ slow(TURNS); }
  let total = 0;
  for (let round = 0; round < 20000; round++) total ^= both();
)";

TEST_F(LiveDiff, TheManualsJobBlamesAnInlinedFunctionOfNode) {
  REQUIRE_TOOLS("valgrind node");
  write_builds("bench.js", "//", std::string(kScript));
  const std::string job = output_of("sed -n '/- run: |/,/^```/p' " +
                                    quote(project_file("man/jitfix.1.md")) + " | sed '1d; $d'");
  write("job", job);
  const auto run_job = [&](const std::string& build) {
    return sh(
        fmt::format("rm -rf base head summary && cp -r old base && cp -r {} head && "
                    "GITHUB_STEP_SUMMARY=summary bash -e job",
                    build));
  };
  EXPECT_THAT(run_job("remark"), succeeds()) << read("summary");
  EXPECT_THAT(run_job("slower"), ExitsWith(3, "has grown"));
  EXPECT_THAT(read("summary"),
              testing::ContainsRegex("code\\*\\* [^\n]*\n. `JS:slow bench.js` . [1-9]"));
}

TEST_F(LiveDiff, OfLuaJit) {
  REQUIRE_TOOLS("valgrind luajit");
  write_builds("app.lua", "--", R"(
    local function same(n) local s = 1 for i = 1, n do s = (s * 31 + i) % 65521 end return s end
    local function slow(n) local s = 0 for i = 1, n do s = s + i end return s end
    for _ = 1, 100 do same(60000) slow(TURNS00) end
  )");
  record_builds("jitfix record --report run.json -- luajit app.lua");
  expect_only_the_loop_shows("slow app.lua");
  expect_the_remark_changes_nothing();
}

TEST_F(LiveDiff, OfJava) {
  REQUIRE_TOOLS("java javac");
  REQUIRE_PERF();
  write_builds("App.java", "//", R"(public class App {
    static int same(int n) { int s = 1; for (int i = 0; i < n; i++) s = s * 33 ^ i; return s; }
    static int slow(int n) { int s = 1; for (int i = 0; i < n; i++) s = s * 33 ^ i; return s; }
    static int both() { return same(100) ^ slow(TURNS); }
    public static void main(String[] arguments) {
      int total = 0;
      for (int round = 0; round < 1000000; round++) total += both();
      System.out.println(total);
    }
  })");
  record_builds("javac App.java && jitfix record --tool perf --report run.json -- java App");
  expect_only_the_loop_shows("int App.slow(int)");
  for (const json remark = compare_with("remark"); const json& row : remark["functions"]) {
    const bool is_in_both = row["old"] > 0 && row["new"] > 0;
    EXPECT_TRUE(is_in_both || !contains(row["name"].get<std::string>(), "App.s")) << row;
  }
}

}  // namespace
}  // namespace jitfix::test
