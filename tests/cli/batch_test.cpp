#include "support/case.h"

namespace jitfix::test {
namespace {

class Batches : public Case {
 public:
  Batches() {
    write("symbols", "1000 10 f\n");
    for (const char* path : {"a/profile", "b/profile"}) {
      write(path, "positions: instr\nevents: Ir\nfn=0x1000\n0x1000 8\nfn=0x2000\n0x2000 2\n");
    }
  }

 protected:
  nlohmann::json report(const std::string& path) const { return nlohmann::json::parse(read(path)); }
};

TEST_F(Batches, AGlobPassesOverEarlierOutputs) {
  write("a/heap",
        "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x1004\n\nMAPPED_LIBRARIES:\n");
  const std::string run = "a/* -s symbols --strict --report a/report.json";
  ASSERT_THAT(jitfix(run), succeeds());
  const std::string files = output_of("ls a");
  EXPECT_THAT(jitfix(run), ExitsWith(0, "passed over 4 outputs of an earlier run"));
  EXPECT_EQ(output_of("ls a"), files);
}

TEST_F(Batches, EqualNamesShareAnOutputFolder) {
  ASSERT_THAT(jitfix("a/profile b/profile -s symbols --output-dir out"), succeeds());
  EXPECT_EQ(output_of("ls out"), "fixed.a_profile\nfixed.b_profile\n");
}

TEST_F(Batches, TheReportIsWrittenWhateverFails) {
  EXPECT_THAT(jitfix("a/profile -s symbols --maps absent --report new/folder/report"),
              ExitsWith(1, "absent"));
  EXPECT_EQ(report("new/folder/report")["profiles"][0]["status"], "failed");
  EXPECT_THAT(jitfix("a/profile -s symbols -o symbols --report new/folder/report"),
              ExitsWith(2, "replace"));
  EXPECT_EQ(report("new/folder/report")["exit_status"], 2);
  EXPECT_THAT(jitfix("a/profile -s symbols --output-dir symbols/out --report report"),
              ExitsWith(1, "cannot create"));
  EXPECT_THAT(report("report")["error"].get<std::string>(), HasSubstr("cannot create"));
  EXPECT_THAT(jitfix("a/profile -s symbols --maps absent --report symbols"),
              ExitsWith(2, "replace"));
  EXPECT_EQ(read("symbols"), "1000 10 f\n");
  write("dhat.json", "{}");
  EXPECT_THAT(jitfix("--report dhat.json -s symbols"), ExitsWith(2, "no profile"));
  EXPECT_EQ(read("dhat.json"), "{}");
}

TEST_F(Batches, AnOutputPassesTheGatesAgain) {
  const std::string gates = " --strict --min-coverage 80 --min-certain 80 -s ";
  ASSERT_THAT(jitfix("a/profile -o once" + gates + "symbols"), succeeds());
  EXPECT_THAT(jitfix("once -o twice" + gates + "symbols"), ExitsWith(0, "an output of jitfix"));
  write("wrong", "9000 10 f\n");
  write("fixed.raw", "main;queue [jit];0x1000 1\n");
  EXPECT_THAT(jitfix("fixed.raw --min-coverage 80 -s wrong"), ExitsWith(3, "below"));
  EXPECT_THAT(jitfix("a/profile -o once --min-coverage 80 -s wrong"), ExitsWith(3, "below"));
}

TEST_F(Batches, AnObjectWithoutFunctionsIsOnlyNoted) {
  REQUIRE_TOOLS("cc");
  output_of("mkdir objects && cp symbols objects && echo 'int x;' | cc -c -xc - -o objects/data.o");
  EXPECT_THAT(jitfix("a/profile --strict -s objects"), ExitsWith(0, "data.o"));
  EXPECT_THAT(jitfix("a/profile --strict -s objects/data.o -s symbols"), ExitsWith(0, "data.o"));
  EXPECT_THAT(jitfix("a/profile -s objects/data.o"), ExitsWith(1, "no usable symbol"));
}

TEST_F(Batches, ADryRunChecksWhereItWouldWrite) {
  const std::string run = "a/profile -s symbols --dry-run ";
  EXPECT_THAT(jitfix(run + "-o absent/out"), ExitsWith(1, "cannot create"));
  EXPECT_THAT(jitfix(run + "-o b"), ExitsWith(1, "is a directory"));
  EXPECT_THAT(jitfix(run + "-o symbols"), ExitsWith(2, "would replace an input"));
  EXPECT_THAT(jitfix(run + "--output-dir symbols/out"), ExitsWith(1, "cannot create"));
  EXPECT_THAT(jitfix(run + "--output-dir new/folder"), succeeds());
  EXPECT_EQ(output_of("ls"), "a\nb\nsymbols\n");
}

}  // namespace
}  // namespace jitfix::test
