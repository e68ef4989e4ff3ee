#include "live/recording.h"

namespace jitfix::test {
namespace {

/// Follows the README, with a folder of its own in place of /usr/local.
class Readme : public Record {
 protected:
  /// The fenced blocks of one language, in order.
  std::vector<std::string> blocks(const std::string& language) const {
    return split(output_of(fmt::format(
                     R"(sed -n '/^```{}$/,/^```$/p' {} | sed -z 's/```{}\n//g; s/```\n/\f/g')",
                     language, quote(project_file("README.md")), language)),
                 '\f');
  }

  Result follow(const std::string& commands) const {
    return sh(R"(set -e; prefix=$PWD/root/usr/local
        export PATH=$prefix/bin:$PATH CPATH=$prefix/include LUA_PATH="$prefix/share/lua/5.1/?.lua;;"
        sudo() { DESTDIR=$PWD/root "$@"; }
        )" + commands);
  }

  /// Running build.sh here would run these tests again, so CI has to be the one that does.
  void install(const std::string& commands) const {
    fs::create_directory_symlink(fs::path(JITFIX_PROGRAM).parent_path(), path_of("build"));
    for (const std::string& line : split(commands)) {
      if (line.starts_with("./build.sh")) {
        EXPECT_THAT(read(project_file(".ci/run")), HasSubstr(line.substr(0, line.find("  "))));
      } else {
        EXPECT_THAT(follow(line), succeeds());
      }
    }
  }
};

TEST_F(Readme, EveryCommandWorks) {
  REQUIRE_PERF();
  REQUIRE_TOOLS("cc callgrind_annotate luajit node valgrind");
  output_of("cp hot.js app.js && cp hot.lua app.lua");
  write("my-vm.c", blocks("c").at(0));
  const std::vector<std::string> examples = blocks("sh");
  const std::vector<std::string> shown = {"hotLoop", "TRACE_1::app.lua", "1,048,578 .*spin",
                                          "0.0%  anonymous code"};
  ASSERT_EQ(examples.size(), 1 + shown.size());
  install(examples.front());
  for (std::size_t job = 0; job < shown.size(); ++job) {
    const Result result = follow(examples[1 + job]);
    EXPECT_THAT(result, succeeds());
    EXPECT_THAT(result.out, testing::ContainsRegex(shown[job]));
  }

  EXPECT_THAT(follow(replace_all(examples.back(), "--min-certain",
                                 "--tool-option=--dump-instr=no --min-certain")),
              ExitsWith(3, "below --min-certain"));
  const std::string slower = replace_all(examples.back(), "# on the main branch",
                                         R"(; sed -i 's/x10/x20/' my-vm.c; cc -o my-vm my-vm.c)");
  EXPECT_THAT(follow(slower), ExitsWith(3, "has grown"));
}

}  // namespace
}  // namespace jitfix::test
