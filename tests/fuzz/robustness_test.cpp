#include <fmt/format.h>

#include <random>

#include "fuzz/targets.h"
#include "io/input.h"
#include "support/sandbox.h"
#include "support/text.h"

namespace jitfix::test {
namespace {

class Robustness : public Sandbox {
 protected:
  /// Runs jitfix on the output of `producer`, under a cap on memory and processor time.
  Result capped(const std::string& producer, const std::string& arguments) const {
    write("symbols", "1000 10 f\n");
    write("profile", "events: Ir\nfn=0x1000\n1 1\n");
    sh("{ " + producer + "; } >input");
    // The sanitizers reserve terabytes of addresses.
    const char* memory = JITFIX_SANITIZED ? "" : "ulimit -v 2097152;";
    Result result = sh(fmt::format("{} ulimit -t 120; jitfix {} -o out", memory, arguments));
    EXPECT_EQ(exists("out"), result.status == 0);
    return result;
  }
};

TEST_F(Robustness, TheFuzzersFindingsStayFixed) {
  std::size_t replayed = 0;
  for (const std::string& name : fuzz::target_names()) {
    fuzz::Target target(name);
    for (const fs::path& input : files_in(project_file("tests/fuzz/inputs") / name, "*")) {
      EXPECT_FALSE(fuzz::is_finding(target.run(read(input)))) << input;
      ++replayed;
    }
  }
  EXPECT_GT(replayed, 0U);
}

TEST_F(Robustness, SurvivesRecordingsThatAreCutOrChanged) {
  fuzz::Target profiles("detect");
  fuzz::Target symbols("symbols-text");
  std::mt19937 random(1);
  for (const auto& entry : fs::recursive_directory_iterator(testdata(""))) {
    if (!entry.is_regular_file() || entry.path().extension() == ".tsv") continue;
    constexpr std::size_t kMostBytes = 1 << 20;
    const std::string whole = read(entry.path()).substr(0, kMostBytes);
    const bool is_symbols =
        entry.path().extension() == ".dump" || entry.path().extension() == ".ranges";
    for (int round = 0; round < 6; ++round) {
      std::string changed = round % 2 == 0 ? whole : whole.substr(0, random() % whole.size() + 1);
      for (int n = 0; n < round; ++n) {
        changed[random() % changed.size()] = static_cast<char>(random());
      }
      EXPECT_FALSE(fuzz::is_finding((is_symbols ? symbols : profiles).run(changed)))
          << entry.path();
    }
  }
}

TEST_F(Robustness, RefusesWhatIsPastALimit) {
  const std::string endless = "head -c 40M /dev/zero | tr '\\0' x";
  const std::string profile = "input -s symbols";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{ printf 'events: Ir\\n#'; " + endless + "; }", profile},
      {"{ printf 'events: Ir\\nfn='; " + endless + " | head -c 2M; echo; }", profile},
      {"{ printf events:; printf ' e%s' $(seq 300); echo; }", profile},
      {"{ echo 'events: Ir'; yes ob= | head -n 6000000; }", profile},
      {"{ echo '<valgrindoutput>'; yes '<a>' | head -n 1000; }", profile},
      {"printf '\\0\\0\\0\\0\\3\\0\\0\\0\\0\\0\\0\\0AAAA\\0\\0\\0\\0AAAAAAAA'", profile},
      {R"sh(printf "events: Ir\nfn=(1) %099999d" 0; printf "\nfn=(%s) (1)'(1)'(1)" {2..999})sh",
       profile},
      {endless, "profile -s input"},
      {"{ printf '1000 10 '; " + endless + " | head -c 2M; }", "profile -s input"},
  };
  for (const auto& [producer, arguments] : cases) {
    EXPECT_THAT(capped(producer, arguments), ExitsWith(1, "the limit")) << producer;
  }
}

TEST_F(Robustness, RefusesACompressionBomb) {
  REQUIRE_TOOLS("zstd");
  EXPECT_THAT(
      capped("yes \"$(printf '#%.0s' {1..4000})\" | head -c 900M | zstd -1", "profile -s input"),
      ExitsWith(1, "expands past the limit"));
}

TEST_F(Robustness, AHugeNumberInASmallFileAllocatesNothingBig) {
  EXPECT_THAT(
      capped("printf 'events: Ir\\nfn=(18446744073709551615) 0x1000\\n1 1\\n'", "input -s symbols"),
      succeeds());
  EXPECT_THAT(read("out"), HasSubstr(") f\n"));
}

TEST_F(Robustness, AnInputThatShrinksIsAnError) {
  write("input", std::string(1 << 20, 'x'));
  Input input(path_of("input"));
  input.fill();
  fs::resize_file(path_of("input"), 10);
  EXPECT_THAT([&] { input.read_all(); }, testing::ThrowsMessage<Error>(HasSubstr("shrank")));
}

}  // namespace
}  // namespace jitfix::test
