#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "support/jitdump_builder.h"
#include "support/sandbox.h"
#include "support/text.h"

namespace jitfix::test {
namespace {

using testing::AllOf;

/// A process id that no real process can have left a file for.
constexpr std::string_view kProfile =
    "pid: 4999999\npositions: instr line\nevents: Ir\nfn=0x50000000\n0x50000000 0 80\n+32 0 20\n";

class Cli : public Sandbox {
 protected:
  Cli() {
    write("profile", kProfile);
    write("symbols", "0x50000000 0x50000010 hot\n");
  }

  std::string listing() const { return output_of("ls -A"); }

  /// What standard error shows at a terminal.
  std::string at_terminal(const std::string& command) const {
    return output_of("env -u NO_COLOR TERM=xterm script -qec " + quote(command) + " /dev/null");
  }
};

TEST_F(Cli, WritesBesideTheInputAndSummarises) {
  const Result result = jitfix("--symbols symbols profile");
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(result.err,
            "profile (callgrind)\n"
            "  symbols   1 loaded, 0 skipped, from symbols (ranges)\n"
            "  coverage  80.0% of 100 Ir in anonymous code, in 1 function\n"
            "  hottest    80.0%  80  hot\n"
            "  unnamed    20.0%  20  0x50000020\n"
            "  written   fixed.profile\n"
            "  view with kcachegrind fixed.profile\n");
  EXPECT_EQ(output_of("cat profile | jitfix - --external_symbols symbols"), read("fixed.profile"));
  EXPECT_EQ(jitfix("-q profile -s symbols").err, "");
}

TEST_F(Cli, TheViewersLineCanBePastedWhateverTheOutputIsCalled) {
  for (const std::string name : {"-x", "+x", "it's $HOME", "a\nb\\n'\x1b\xff", "host:80"}) {
    const std::string summary = jitfix("profile -s symbols --output=" + quote(name)).err;
    const std::string pasted = summary.substr(summary.rfind("kcachegrind "));
    EXPECT_EQ(output_of("kcachegrind() { cat \"$@\"; }; " + pasted), read(name)) << pasted;
  }
}

TEST_F(Cli, HelpListsTheSubcommandsAndExplainsEach) {
  EXPECT_THAT(output_of("jitfix help"), testing::ContainsRegex("\n  record .*\n  diff "));
  EXPECT_THAT(output_of("jitfix help record"), HasSubstr("--duration"));
  EXPECT_THAT(output_of("jitfix help diff"), HasSubstr("--max-increase"));
  EXPECT_THAT(sh("cp profile help && jitfix help -s symbols"), ExitsWith(0, "fixed.help"));
}

TEST_F(Cli, WithoutASymbolFileTheFirstStepComesBeforeTheFolders) {
  EXPECT_THAT(jitfix("profile").err,
              testing::ContainsRegex("JIT has to write .*jitfix record -- .*Looked for"));
}

TEST_F(Cli, AFileThatTheShellHasOpenedIsAppendedTo) {
  EXPECT_THAT(
      output_of(
          "echo earlier >log; jitfix /dev/stdin -s symbols -o /dev/stdout <profile >>log; cat log"),
      AllOf(testing::StartsWith("earlier\n"), HasSubstr("fn=hot")));
}

TEST_F(Cli, KeepsTheCompression) {
  REQUIRE_TOOLS("zstd");
  const std::string plain = output_of("jitfix profile -s symbols -o -");
  for (const char* tool : {"gzip", "zstd"}) {
    EXPECT_EQ(output_of(fmt::format("{0} <profile | jitfix - -s symbols | {0} -d", tool)), plain);
  }
  EXPECT_THAT(sh("gzip <profile | head -c -4 | jitfix - -s symbols"), ExitsWith(0, "cut off"));
}

TEST_F(Cli, WrongUsageIsStatusTwo) {
  for (const char* arguments :
       {"", "profile --nonsense", "profile --reuse maybe", "profile --min-coverage 101",
        "profile --format x", "profile -s symbols -o profile", "profile -s symbols -o ./symbols",
        "profile -s symbols --report profile", "profile symbols -o out",
        "profile ./profile --output-dir out", "- -s -", "- --in-place", "profile --base x",
        "profile --rename '(' x", "profile --rename x '\\2'", "profile --rename x",
        "profile --symbols-pattern x"}) {
    EXPECT_THAT(jitfix(arguments), ExitsWith(2, "jitfix --help")) << arguments;
  }
  EXPECT_EQ(listing(), "profile\nsymbols\n");
}

TEST_F(Cli, LowCoverageIsStatusThreeAndStillWrites) {
  EXPECT_THAT(jitfix("profile -s symbols --min-coverage 80.1"), ExitsWith(3, "coverage is 80.0%"));
  EXPECT_TRUE(exists("fixed.profile"));
  EXPECT_THAT(jitfix("profile -s symbols --min-coverage 80"), succeeds());
}

TEST_F(Cli, StrictAndDryRunWriteNothing) {
  EXPECT_THAT(jitfix("profile -s <(cat symbols; echo torn) --strict"), ExitsWith(1, "--strict"));
  EXPECT_THAT(jitfix("profile -s symbols --dry-run --output-dir out"), ExitsWith(0, "80.0%"));
  EXPECT_EQ(listing(), "profile\nsymbols\n");
}

TEST_F(Cli, RenamesByTheUsersRules) {
  EXPECT_THAT(output_of("jitfix --rename 'h(o)' '\\1\\1' --rename t p profile -s symbols -o -"),
              HasSubstr("fn=oop\n"));
}

TEST_F(Cli, InPlaceKeepsPermissionsAndLinks) {
  output_of("chmod 640 profile && ln -s profile link && jitfix link -s symbols --in-place");
  EXPECT_THAT(read("profile"), HasSubstr("fn=hot"));
  EXPECT_EQ(output_of("stat -c '%a %F' profile link"), "640 regular file\n777 symbolic link\n");
}

TEST_F(Cli, AnInputThatChangesDuringTheRunIsLeftAlone) {
  output_of("mkfifo later");
  // The symbols are opened after the profile, and jitfix waits for them.
  const auto run_during = [&](const char* change, const char* options) {
    write("profile", kProfile);
    return sh(
        fmt::format("{{ {}; cat symbols; }} >later & jitfix profile -s later {}", change, options));
  };
  EXPECT_THAT(run_during("echo newer >new; mv new profile", "--in-place"),
              ExitsWith(1, "changed while"));
  EXPECT_EQ(read("profile"), "newer\n");
  EXPECT_THAT(run_during("echo '# more' >>profile", "--in-place"), ExitsWith(1, "changed while"));
  EXPECT_EQ(read("profile"), std::string(kProfile) + "# more\n");
  EXPECT_THAT(
      run_during("cp profile same; cat same 1<>profile; touch -d tomorrow profile", "-o out"),
      ExitsWith(1, "changed while"));
  EXPECT_FALSE(exists("out"));
  EXPECT_THAT(run_during("echo '# more' >>profile", "-o out"), ExitsWith(0, "grew while"));
}

TEST_F(Cli, ALinkIsWrittenThroughOnlyIfItIsNamed) {
  output_of("echo kept >mine; ln -s mine fixed.profile");
  EXPECT_THAT(jitfix("profile -s symbols"), ExitsWith(1, "is a symbolic link"));
  EXPECT_EQ(read("mine"), "kept\n");
  EXPECT_THAT(jitfix("profile -s symbols -o fixed.profile"), succeeds());
  EXPECT_THAT(read("mine"), HasSubstr("fn=hot"));
}

TEST_F(Cli, OneBadProfileDoesNotStopTheRest) {
  write("bad", "what is this\n");
  write("other", kProfile);
  // A pipe can be read only once, so this also shows that the symbols are loaded once.
  EXPECT_THAT(jitfix("profile bad other -s <(cat symbols) --output-dir out --report report"),
              ExitsWith(1, "bad: not a profile"));
  EXPECT_EQ(output_of("ls -A out"), "fixed.other\nfixed.profile\n");

  const auto report = nlohmann::json::parse(read("report"));
  EXPECT_EQ(report["exit_status"], 1);
  EXPECT_EQ(report["profiles"][1]["status"], "failed");
  EXPECT_EQ(report["profiles"][2]["output"], "out/fixed.other");
}

TEST_F(Cli, TheReportHasItsDocumentedKeys) {
  write("symbols", "0x50000000 0x50000010 \"h\xffot\"\n");
  auto report = nlohmann::json::parse(output_of("jitfix profile -s symbols --report -"));
  report.erase("jitfix");
  EXPECT_EQ(report, nlohmann::json::parse(R"({"version": 1, "exit_status": 0, "profiles": [{
      "input": "profile", "status": "ok", "format": "callgrind", "output": "fixed.profile", "side_files": [],
      "symbols": [{"path": "symbols", "format": "ranges", "loaded": 1, "skipped": 0}],
      "coverage": {"percent": 80.0, "unit": "Ir", "anonymous": 100, "named": 80, "shared": 0,
                   "inferred": 0, "inlined": [], "estimated": false,
                   "hottest": [{"name": "\"h\\xffot\"", "cost": 80, "own_cost": 80}],
                   "hottest_by_own_cost": [{"name": "\"h\\xffot\"", "cost": 80, "own_cost": 80}],
                   "unnamed": [{"where": "0x50000020", "cost": 20}]},
      "costs": {"unit": "Ir", "total": {"cost": 100}, "anonymous": {"cost": 100}, "unnamed": {"cost": 20},
                "shared": {"cost": 0}, "functions": [{"name": "\"h\\xffot\"", "cost": 80}]},
      "notes": [], "warnings": [], "error": null}]})"));
}

TEST_F(Cli, AFailedWriteLeavesNoPartOfAFile) {
  write("fixed.profile", "earlier");
  output_of("yes '+0 0 1' | head -n 500000 >>profile; true");
  EXPECT_THAT(sh("ulimit -f 100; jitfix profile -s symbols"),
              ExitsWith(1, "fixed.profile: cannot write"));
  EXPECT_THAT(sh("jitfix profile -s symbols -o - >/dev/full"), ExitsWith(1, "No space left"));
  EXPECT_THAT(sh("jitfix profile -s symbols -o - | true"), ExitsWith(1, "Broken pipe"));
  EXPECT_EQ(listing(), "fixed.profile\nprofile\nsymbols\n");
  EXPECT_EQ(read("fixed.profile"), "earlier");
}

TEST_F(Cli, ASignalLeavesNothing) {
  const Result result =
      sh("mkfifo ../pipe; jitfix ../pipe -s symbols -o out & exec 3>../pipe; cat profile >&3;"
         "yes '+0 0 1' | head -n 100000 >&3; until ls .jitfix-*/staged; do sleep 0.05; done; kill "
         "$!; wait $!");
  EXPECT_EQ(result.status, 128 + SIGTERM);
  EXPECT_EQ(listing(), "profile\nsymbols\n");
}

TEST_F(Cli, OnlyATerminalGetsColourAndBars) {
  REQUIRE_TOOLS("script");
  write("symbols", "0x50000000 0x50000010 \x1b]0;title\a\n");
  EXPECT_THAT(jitfix("profile -s symbols").err,
              AllOf(Not(HasSubstr("\x1b")), HasSubstr("\\x1b]0;title\\x07")));
  EXPECT_THAT(at_terminal("LC_ALL=C jitfix profile -s symbols"),
              AllOf(HasSubstr("\x1b[32m##########\x1b"), Not(HasSubstr("\x1b]"))));
  EXPECT_THAT(at_terminal("NO_COLOR=1 LC_ALL=C.UTF-8 jitfix profile -s symbols"),
              AllOf(HasSubstr("██"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(at_terminal("{ sleep 2; cat profile; } | jitfix - -s symbols -o out"),
              HasSubstr("0 MiB"));
}

TEST_F(Cli, FindsSymbolsByTheProcessId) {
  for (const char* place : {"run", ".", "../tmp", "home/.debug/jit/llvm-IR-jit-1"}) {
    write("run/profile", kProfile);
    write(fs::path(place) / "perf-4999999.map", "50000000 10 hot\n");
    EXPECT_THAT(sh("HOME=$PWD/home jitfix run/profile"),
                ExitsWith(0, "perf-4999999.map (perf-map)"))
        << place;
    fs::remove(path_of(place) / "perf-4999999.map");
  }
  const Result result = jitfix("run/profile");
  EXPECT_THAT(result, ExitsWith(1,
                                "jit-4999999.dump, 4999999.dump, isolate-*-4999999-v8.log, "
                                "jit-4999999.objects, jit-4999999.ranges, perf-4999999.map"));
  EXPECT_THAT(result.err,
              AllOf(HasSubstr(path_of("run").string() + "\n"), HasSubstr("/.debug/jit/*")));
}

TEST_F(Cli, PrefersAJitdumpUnlessItIsCutOffOrStale) {
  write("perf-4999999.map", "50000000 10 hot\n");
  write("jit-4999999.dump",
        JitdumpBuilder({false, 1, 0, 4999999}).load(1, 0x50000000, 16, "hot").bytes);
  EXPECT_THAT(jitfix("profile"), ExitsWith(0, "(jitdump)"));
  EXPECT_THAT(sh("printf torn >>jit-4999999.dump; jitfix profile --strict; truncate -s -4 *.dump"),
              ExitsWith(0, "(perf-map)"));
  EXPECT_THAT(sh("touch -d yesterday *.dump; jitfix profile --strict"), ExitsWith(0, "(perf-map)"));
  EXPECT_THAT(sh("touch -d yesterday *.map; jitfix profile"), ExitsWith(0, "looks stale"));
}

TEST_F(Cli, ADumpWithoutARecordGivesWayToThePerfMap) {
  write("perf-4999999.map", "50000000 10 from_map\n");
  write("jit-4999999.dump", JitdumpBuilder().bytes);
  EXPECT_THAT(output_of("jitfix profile -o -"), HasSubstr("from_map"));
}

TEST_F(Cli, OnlyAWholeNumberInAFileNameIsTakenForTheProcess) {
  write("perf-4999998.map", "50000000 10 f\n");
  write("perf-4999999.map", "50000000 10 g\n");
  for (const auto& [name, status] : {std::pair("a.4999998.0", 0),
                                     {"run4999998", 1},
                                     {"a.04999998", 1},
                                     {"a.4999998.4999999", 1}}) {
    write(name, "main;0x50000004 1\n");
    EXPECT_THAT(jitfix(name), ExitsWith(status, "names no process")) << name;
  }
}

TEST_F(Cli, NoOutputReplacesASymbolFile) {
  const std::string map = "50000000 10 f\n";
  write("perf-4999999.map", map);
  write("folder/map", map);
  for (const char* options : {"-o perf-4999999.map", "--report perf-4999999.map",
                              "--emit-elf perf-4999999.map", "-s folder -o folder/map"}) {
    EXPECT_THAT(jitfix(fmt::format("profile {}", options)),
                ExitsWith(1, "would replace the symbol file"));
    EXPECT_EQ(read("perf-4999999.map") + read("folder/map"), map + map) << options;
  }
}

TEST_F(Cli, DistrustsOthersFilesInASharedDirectory) {
  EXPECT_THAT(sh("chmod 1777 $TMPDIR; ln -s $PWD/symbols $TMPDIR/perf-4999999.map; jitfix profile"),
              ExitsWith(1, "shared directory"));
  if (::geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_THAT(sh("cp --remove-destination symbols $TMPDIR/perf-4999999.map; chown 1 $TMPDIR/*.map; "
                 "jitfix profile"),
              ExitsWith(1, "shared directory"));
}

TEST_F(Cli, DiagnosesPoorCoverage) {
  const auto with = [&](const char* symbols) {
    return jitfix(fmt::format("profile -s <(echo {})", symbols));
  };
  EXPECT_THAT(with("0x70000000 0x70000010 f"),
              ExitsWith(0,
                        "another run: they span 0x70000000-0x7000000f, and the unnamed code "
                        "0x50000000-0x50000000"));
  EXPECT_THAT(with("0x50000020 0x50000030 f"), ExitsWith(0, "taken too early"));
  EXPECT_THAT(with("0x0 0x30 f"), ExitsWith(0, "see --base"));
  write("profile", std::string(kProfile) + "0x90000000 0 100\n");
  EXPECT_THAT(with("0x90000000 0x90000010 f"),
              ExitsWith(0, "no symbol is near the code at 0x50000000"));
  write("profile", "positions: instr line\nevents: Ir\nfn=0x2800\n0x2800 0 1\n");
  EXPECT_THAT(with("1000 2000 f"), ExitsWith(0, "sizes may have been read as ends"));
}

TEST_F(Cli, DiagnosesSymbolsOfAnotherProcessOrTime) {
  write("script",
        "vm 7/7 1.000000:      50000000 [unknown] (//anon)\nvm 8/8 3.000000:      ffffffff81000000 "
        "k ([kernel])\n");
  write("perf-8.map", "50000000 10 f\n");
  EXPECT_THAT(jitfix("script -s perf-8.map"),
              ExitsWith(0, "no symbol file was found for process 7"));
  write("dump", JitdumpBuilder().load(2 * kSecond, 0x50000000, 16, "f").bytes);
  write("script", "# clockid: monotonic (1)\n" + read("script"));
  EXPECT_THAT(jitfix("script -s dump"), ExitsWith(0, "not at the time of the samples"));
}

TEST_F(Cli, SaysWhatToRecordInPlaceOfAFileThatCannotBeFixed) {
  write("gmon.out", "gmon\1");
  EXPECT_THAT(jitfix("gmon.out"), ExitsWith(1, "valgrind --tool=callgrind --dump-instr=yes"));
  EXPECT_THAT(sh(": >empty; jitfix empty"), ExitsWith(1, "empty: is empty"));
  EXPECT_THAT(sh("tr '\\n' '\\r' <profile | jitfix -"), ExitsWith(1, "CR alone"));
  EXPECT_THAT(jitfix("absent"), ExitsWith(1, "absent: cannot open: No such file"));
}

}  // namespace
}  // namespace jitfix::test
