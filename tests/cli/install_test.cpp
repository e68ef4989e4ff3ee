#include <fmt/format.h>

#include "support/sandbox.h"
#include "support/text.h"

namespace jitfix::test {
namespace {

class Install : public Sandbox {
 protected:
  Install() {
    output_of("cmake --install " + quote(fs::path(JITFIX_PROGRAM).parent_path()) + " --prefix usr");
  }

  std::vector<std::string> options() const {
    return split(output_of("jitfix --help | grep '^  -' | cut -d ' ' -f 3 | tr , '\\n'"));
  }
};

TEST_F(Install, DeliversTheProgramAndTheEmitters) {
  EXPECT_EQ(output_of("usr/bin/jitfix --version"), "jitfix " JITFIX_VERSION "\n");
  for (const char* file :
       {"include/jitfix.h", "share/lua/5.1/jitfix.lua", "share/jitfix/jitfix.gdb"}) {
    EXPECT_TRUE(exists(fs::path("usr") / file)) << file;
  }
}

TEST_F(Install, TheTarballRunsAnywhereAndNeedsOnlyGlibc) {
  REQUIRE_TOOLS("cpack dpkg-query javac ldd");
  if (JITFIX_SANITIZED) GTEST_SKIP() << "a build with sanitizers is never packaged";
  output_of("cpack -G TGZ -B . --config " +
            quote(fs::path(JITFIX_PROGRAM).parent_path() / "CPackConfig.cmake") +
            " && tar -xzf jitfix-*.tar.gz && mv jitfix-*/ 'my tools' && ln -s my*/bin/jitfix link");
  EXPECT_EQ(output_of("./link --version"), "jitfix " JITFIX_VERSION "\n");
  for (const std::string& library : split(
           output_of("ldd my*/bin/jitfix my*/lib/jitfix/libjitfix-{java,marks}.so | grep '=>'"))) {
    EXPECT_THAT(library, testing::ContainsRegex("/my tools/|^.lib(c|dl|m|pthread|rt)\\.so"));
  }
  EXPECT_THAT(output_of("ls my*/share/doc/jitfix/licences/{,common-licenses}"),
              testing::AllOf(HasSubstr("libre2"), HasSubstr("libcli11"), HasSubstr("LGPL")));
}

TEST_F(Install, ALibraryThatIsTooOldIsNamedInOneSentence) {
  REQUIRE_TOOLS("ninja");
  write("old/libzstd.pc", "Name: zstd\nDescription: old\nVersion: 1.3.8\n");
  EXPECT_THAT(sh("PKG_CONFIG_PATH=$PWD/old cmake -G Ninja -B build -S " + quote(project_file(""))),
              ExitsWith(1, "jitfix needs zstd 1.4 or newer, but found 1.3.8."));
}

TEST_F(Install, TheManualIsCleanAndHasEveryOption) {
  REQUIRE_TOOLS("mandoc");
  EXPECT_EQ(output_of("cd usr/share/man && mandoc -Tlint -Wwarning man?/*"), "");
  const std::string manual =
      output_of("mandoc -Tascii -Owidth=999 usr/share/man/man1/jitfix.1 | sed 's/.\\x08//g'");
  ASSERT_GT(options().size(), 20U);
  for (const std::string& option : options()) EXPECT_THAT(manual, HasSubstr(option));
}

TEST_F(Install, CompletionsKnowEveryOptionAndFormat) {
  REQUIRE_TOOLS("zsh");
  const auto complete = [&](const char* words) {
    return split(output_of(fmt::format(
        ". usr/share/bash-completion/completions/jitfix; COMP_WORDS=(jitfix {}); COMP_CWORD=2;"
        "_jitfix jitfix; printf '%s\\n' \"${{COMPREPLY[@]}}\"",
        words)));
  };
  EXPECT_THAT(complete("x --re"), testing::ElementsAre("--reuse", "--rename", "--report"));
  EXPECT_THAT(complete("--format ca"), testing::ElementsAre("cachegrind", "callgrind"));

  const std::string zsh = output_of(
      "zsh -fc '_arguments() { print -rl -- $@ }; . usr/share/zsh/site-functions/_jitfix'");
  for (const std::string& word : options()) EXPECT_THAT(zsh, HasSubstr(word + "["));
  for (const std::string& word : complete("--format ''")) EXPECT_THAT(zsh, HasSubstr(word));
}

}  // namespace
}  // namespace jitfix::test
