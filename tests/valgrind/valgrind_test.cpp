#include <fmt/format.h>

#include "support/sandbox.h"
#include "support/text.h"
#include "support/workload.h"

namespace jitfix::test {
namespace {

constexpr std::string_view kAwkwardName = "Vector<T>>>grow: \"a\" & b";

class Valgrind : public Sandbox {
 protected:
  /// Returns the input.
  std::string run(const std::string& name) const {
    const fs::path recording = testdata("valgrind-logs") / name;
    const fs::path log = files_in(recording, "!(symbols.ranges)").at(0);
    EXPECT_THAT(rewrite_and_check(log, recording / "symbols.ranges").err, HasSubstr("100.0%"));
    return read(log);
  }
};

TEST_F(Valgrind, OnlyThePlaceholdersOfATextLogChange) {
  const std::string log = run("memcheck-text");
  EXPECT_EQ(read("out"), replace_all(log, "???", kAwkwardName));
}

TEST_F(Valgrind, MsPrintShowsTheName) {
  REQUIRE_TOOLS("ms_print");
  const std::string log = run("massif");
  EXPECT_EQ(read("out"), replace_all(log, "???", kAwkwardName));
  EXPECT_THAT(output_of("ms_print out"), HasSubstr(kAwkwardName));
}

TEST_F(Valgrind, TheXmlStillParses) {
  REQUIRE_TOOLS("xmllint");
  run("memcheck-xml");
  EXPECT_EQ(output_of("xmllint --xpath 'count(//frame[not(fn)])' out"), "0\n");
  EXPECT_EQ(output_of("xmllint --xpath 'string(//frame[not(obj)]/fn)' out"),
            std::string(kAwkwardName) + "\n");
}

TEST_F(Valgrind, TheJsonStillParses) {
  REQUIRE_TOOLS("node");
  run("dhat");
  EXPECT_THAT(output_of(R"(node -p 'JSON.parse(fs.readFileSync("out")).ftbl.join("\n")')"),
              HasSubstr(fmt::format("0x4852064: {}\n", kAwkwardName)));
}

TEST_F(Valgrind, CopesWithTimeStampsProcessesAndOtherOutput) {
  write("perf-7.map", "1000 10 JS:*f /src/a.js:3:1\n");
  write("perf-8.map", "1000 10 \x1b[31mg\n");
  write("log",
        "at 0x1001: ???\nhi==00:00:00:01.234 7==    at 0x1001: ???\r\n==8== \n==7== \n==8==    by "
        "0x1001: ??? (in /memfd:x)\n");
  EXPECT_EQ(output_of("jitfix log -o -"),
            "at 0x1001: ???\nhi==00:00:00:01.234 7==    at 0x1001: JS:*f /src/a.js:3:1 "
            "(a.js:3)\r\n==8== \n==7== \n"
            "==8==    by 0x1001: \\x1b[31mg (in /memfd:x)\n");
}

TEST_F(Valgrind, TheProgramsOutputDoesNotDecideTheFormat) {
  for (const std::string printed : {"events: 12 handled\n", "hello\a\n"}) {
    EXPECT_EQ(rewrite(printed + "==7==    at 0x1001: ???\n", "1000 10 f\n"),
              printed + "==7==    at 0x1001: f\n");
  }
}

TEST_F(Valgrind, XmlFramesGetTheirSource) {
  EXPECT_EQ(rewrite("<valgrindoutput><frame><ip>0x1001</ip><obj>o</obj></frame></valgrindoutput>",
                    "1000 10 TRACE_1::/d/\xff.lua:3\n"),
            "<valgrindoutput><frame><ip>0x1001</ip><obj>o</obj><fn>TRACE_1::/d/\\xff.lua:3</"
            "fn><dir>/d</dir>"
            "<file>\\xff.lua</file><line>3</line></frame></valgrindoutput>");
}

TEST_F(Valgrind, AsAFilterItPassesLinesOnAsTheyArrive) {
  write("symbols", "1000 10 f\n");
  // The writer ends only once it has seen its line come out at the other side.
  EXPECT_EQ(output_of("mkfifo seen; { echo \"==7==    at 0x1001: ???\"; cat seen >/dev/null; } | "
                      "timeout 60 jitfix - -o - -s symbols | { head -n 1; echo >seen; }"),
            "==7==    at 0x1001: f\n");
}

TEST_F(Valgrind, MalformedInputIsAnErrorWithItsLine) {
  write("symbols", "1000 10 f\n");
  for (const char* text :
       {"<valgrindoutput>\n<frame>\n</stack>\n", "{\"dhatFileVersion\":2\n,\"ftbl\":\n[",
        "\n\n<!DOCTYPE a [<!ENTITY x SYSTEM \"symbols\">]><valgrindoutput>&x;</valgrindoutput>"}) {
    write("log", text);
    EXPECT_THAT(jitfix("log -s symbols"), ExitsWith(1, "log:3: ")) << text;
  }
  write("log", "desc: x\ncmd: y\ntime_unit: B\nsnapshot=0\nnonsense\n");
  EXPECT_THAT(jitfix("log -s symbols"), ExitsWith(1, "log:5: "));
  write("log", "desc: x\ncmd: y\ntime_unit: B\nsnapshot=0\nn2: 8 all\n n0: 4 0x1001: ???\n");
  EXPECT_THAT(jitfix("log -s symbols"), ExitsWith(1, "log:6: a tree lacks nodes"));
  EXPECT_FALSE(exists("fixed.log"));
}

/// A report as a head, a pattern for each frame's address and name, and a tail.
struct ReportForm {
  std::string head;
  const char* frame;
  std::string tail;
  const char* name = "{}";
  std::string no_name = "???";

  std::string of(const Workload& workload, bool with_names) const {
    std::string text = head;
    for (const Workload::Stack& stack : workload.stacks) {
      for (const std::uint64_t address : stack.instructions) {
        const auto symbol = with_names ? workload.symbol_at(address) : std::nullopt;
        text += fmt::format(fmt::runtime(frame), address,
                            symbol ? fmt::format(fmt::runtime(name), symbol->name) : no_name);
      }
    }
    return text + tail;
  }
};

TEST_F(Valgrind, AGeneratedReportBecomesItsTwinWithNames) {
  const std::vector<ReportForm> forms = {
      {"==7== Invalid read of size 4\n", "==7==    by 0x{:X}: {}\n", "==7== \n"},
      {"desc: x\ncmd: vm\ntime_unit: B\nsnapshot=0\n", " n0: 8 0x{:X}: {}\n", ""},
      {"{\"dhatFileVersion\":2,\"ftbl\":\n [\"[root]\"\n", " ,\"0x{:X}: {}\"\n", " ]\n}\n"},
      {"<valgrindoutput>", "<frame><ip>0x{:X}</ip>{}</frame>", "</valgrindoutput>\n", "<fn>{}</fn>",
       ""},
  };
  for (const Workload& workload : workloads()) {
    for (const ReportForm& form : forms) {
      EXPECT_EQ(rewrite_and_check(workload, form.of(workload, false)), form.of(workload, true));
    }
  }
}

TEST_F(Valgrind, ADhatNumberMayHaveAPointButNoQuotes) {
  write("symbols", "1000 10 f\n");
  const auto run_with = [&](const char* bytes) {
    write(
        "profile",
        fmt::format(
            R"({{"dhatFileVersion":2,"pps":[{{"tb":{},"fs":[1.0]}}],"ftbl":["[root]","0x1004: ???"]}})",
            bytes));
    return jitfix("profile -s symbols");
  };
  EXPECT_THAT(run_with("48.0"), ExitsWith(0, "100.0% of 48 bytes"));
  EXPECT_THAT(run_with(R"("48")"), ExitsWith(1, "where DHAT writes a whole number"));
}

}  // namespace
}  // namespace jitfix::test
