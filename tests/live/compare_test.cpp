#include <fmt/format.h>
#include <re2/re2.h>

#include "support/sandbox.h"
#include "support/text.h"

namespace jitfix::test {
namespace {

/// Stable names under cg_diff, on two builds of a program.
class TwoBuilds : public Sandbox {
 protected:
  /// The second build has a comment on top, another folder, and twice the turns in `slow`.
  void write_builds(const std::string& file, const std::string& comment,
                    const std::string& source) const {
    write("old/" + file, replace_all(source, "SLOW_TURNS", "20000"));
    write("deeper/new/" + file,
          comment + " A remark.\n\n" + replace_all(source, "SLOW_TURNS", "40000"));
  }

  /// How much the functions of `file` have changed, by cg_diff's name.
  std::map<std::string, std::int64_t> changes(const std::string& runtime,
                                              const std::string& file) const {
    output_of(
        fmt::format("for build in old deeper/new; do jitfix record --stable-names --to cachegrind "
                    "-o ${{build#*/}}.cg"
                    " -- {} $PWD/$build/{} || exit; done",
                    runtime, file));
    std::map<std::string, std::int64_t> found;
    const std::string difference = output_of("cg_diff old.cg new.cg");
    re2::StringPiece rest = difference;
    const RE2 row(R"(fl=(.*)\nfn=(.*)\n\d+ +(-?\d+))");
    std::string source;
    std::string function;
    for (std::int64_t change = 0; RE2::FindAndConsume(&rest, row, &source, &function, &change);) {
      if (source.ends_with(file)) found[fmt::format("{}:{}", source, function)] = change;
    }
    return found;
  }

  /// The exits of traces move a little cost between runs.
  static void expect_alone(const std::map<std::string, std::int64_t>& changes,
                           const std::string& name) {
    ASSERT_TRUE(changes.contains(name)) << testing::PrintToString(changes);
    EXPECT_GT(changes.at(name), 100 * 20000) << "at least one instruction for each added turn";
    for (const auto& [other, change] : changes) {
      EXPECT_TRUE(other == name || std::abs(change) < changes.at(name) / 100)
          << other << " " << change;
    }
  }
};

TEST_F(TwoBuilds, OfANodeProgram) {
  REQUIRE_TOOLS("valgrind cg_diff node");
  write_builds("app.js", "//", R"(
    function same(n) { let s = 1; for (let i = 0; i < n; i++) s = (Math.imul(s, 31) + i) | 0; return s; }
    function slow(n) { let s = 1; for (let i = 0; i < n; i++) s = (s + i) | 0; return s; }
    // V8 would choose another moment to optimise in each run.
    for (const hot of [same, slow]) {
      %PrepareFunctionForOptimization(hot); hot(9); hot(9); %OptimizeFunctionOnNextCall(hot);
    }
    let total = 0;
    for (let round = 0; round < 100; round++) total ^= same(60000) ^ slow(SLOW_TURNS);
  )");
  expect_alone(changes("node --no-turbo-inlining --allow-natives-syntax", "app.js"),
               "app.js:JS:slow app.js");
  EXPECT_THAT(read("new.cg"), HasSubstr("fl=app.js\nfn=JS:same app.js\n4 "));
}

TEST_F(TwoBuilds, OfALuaJitProgram) {
  REQUIRE_TOOLS("valgrind cg_diff luajit");
  write_builds("app.lua", "--", R"(
    local function same(n) local s = 1 for i = 1, n do s = (s * 31 + i) % 65521 end return s end
    local slow = function(n)
      local s = 0
      for i = 1, n do s = s + i end
      return s
    end
    for _ = 1, 100 do same(60000) slow(SLOW_TURNS) end
  )");
  expect_alone(changes("luajit", "app.lua"), "app.lua:slow app.lua");
  EXPECT_THAT(read("new.cg"), HasSubstr("fl=app.lua\nfn=same app.lua\n4 "));
}

}  // namespace
}  // namespace jitfix::test
