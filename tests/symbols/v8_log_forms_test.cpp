#include "support/case.h"

namespace jitfix::test {
namespace {

/// The logs are parts of real ones. Node's own stack traces give the expected files and lines.
class V8LogForms : public Case {
 protected:
  std::string frames_at(const std::string& address, const std::string& log) const {
    return rewrite("#0  " + address + " in ?? ()\n", read(testdata("cases/v8-log-forms") / log));
  }
};

TEST_F(V8LogForms, LinesCountFromAScriptsOffset) {
  EXPECT_THAT(
      split(frames_at("0x00007f3241fc680b", "line-offset.log")),
      testing::ElementsAre(testing::EndsWith("page.html:102"), testing::EndsWith("page.html:106")));
}

TEST_F(V8LogForms, ASourceUrlNamesTheFile) {
  for (const auto& [address, file] :
       std::map<std::string, std::string>{{"0x00007f88f27c734b", "cart.js"},
                                          {"0x00007f88f27c754b", "search.js"},
                                          {"0x00007f88f27c794b", "menu.js"},
                                          {"0x00007f88f27c774b", "table.js"}}) {
    EXPECT_THAT(
        frames_at(address, "source-url.log"),
        testing::ContainsRegex(fmt::format(" /srv/app/{0}:1:.* at /srv/app/{0}:3\n", file)));
  }
}

TEST_F(V8LogForms, AScriptWithASourceUrlIsNamedAsInNodesOwnTrace) {
  REQUIRE_TOOLS("node");
  write("run.js", R"js(require('vm').runInThisContext(`
    ({"GET /users"() { console.log(new Error().stack.split("\\n")[1]) }})["GET /users"]()
    //# sourceURL=/app/routes.js`, {filename: 'page', lineOffset: 100}))js");
  EXPECT_THAT(
      output_of("node --log-code --interpreted-frames-native-stack --no-logfile-per-isolate "
                "--logfile=log run.js"),
      HasSubstr("GET /users (/app/routes.js:2:"));
  output_of(
      "grep -a '^code-creation.*,GET /users ' log | head -1 | cut -d, -f5 | sed 's/$/ 1/' >stacks");
  EXPECT_THAT(jitfix("stacks -s log -o -").out, HasSubstr("GET /users /app/routes.js:2:"));
}

TEST_F(V8LogForms, AFunctionsCopyOfTheInterpreterHasItsName) {
  EXPECT_THAT(frames_at("0x00007f5350035700", "interpreted.log"), HasSubstr("JS:~late0 "));
  EXPECT_THAT(frames_at("0x00007f535002e900", "interpreted.log"), HasSubstr("JS:~late18 "));
}

}  // namespace
}  // namespace jitfix::test
