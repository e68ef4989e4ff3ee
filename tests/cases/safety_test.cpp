#include <fmt/format.h>

#include "support/case.h"

namespace jitfix::test {
namespace {

using Safety = Case;

TEST_F(Safety, NamesThatLookLikeSyntaxSurviveASecondRewrite) {
  const std::vector<std::string> profiles = {
      "positions: instr\nevents: Ir\nfn=(1) 0x50000000'2'0x50000010\n0x50000000 5\n",
      "positions: instr\nevents: Ir\nfn=0x50000000'2\n0x50000000 5\n",
      "0x50000011;0x50000000 5\n",
      "==1==    at 0x50000000: ???\n",
      "@[\n    0x50000000\n]: 5\n",
      "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x50000001\n\nMAPPED_LIBRARIES:\n"};
  for (const char* name : {"(1) foo", "(1)", "(1)'(2)", "0x50000024", "50000024", "a'0x50000024",
                           "???", "[unknown]", "0x50000024: ???", "0x50000024 in ?? ()"}) {
    write("symbols", fmt::format("0x50000000 0x50000020 {}\n0x50000020 0x50000030 other\n", name));
    for (const std::string& profile : profiles) {
      SCOPED_TRACE(name + (" in " + profile));
      write("profile", profile);
      fix(std::string("profile -s symbols ") + (profile.starts_with("heap") ? "--to pprof" : ""));
      ASSERT_THAT(jitfix("out -s symbols -o again"), succeeds());
      EXPECT_EQ(read("again"), read("out"));
    }
  }
}

TEST_F(Safety, NoViewerGetsAControlCharacterFromAName) {
  REQUIRE_TOOLS("callgrind_annotate cg_annotate nm go");
  write("symbols", "0x50000000 0x50000020 a\x1b[2J\xc2\x9b\xff\n");
  write("calls", "positions: instr line\nevents: Ir\nfn=0x50000000\n0x50000000 0 5\n");
  write("heap",
        "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x50000001\n\nMAPPED_LIBRARIES:\n");
  for (const auto& [arguments, viewer, last_byte] :
       std::vector<std::tuple<std::string, std::string, std::string>>{
           {"calls", "callgrind_annotate out", "\xff"},
           {"calls --to cachegrind", "cg_annotate out", "\\xff"},
           {"heap", "nm out.*.so", "\xff"},
           {"heap --to pprof", "go tool pprof -top " + quote(path_of("out")), "\\xff"}}) {
    ASSERT_THAT(jitfix(arguments + " -s symbols -o out"), succeeds());
    EXPECT_THAT(output_of(viewer), HasSubstr("a\\x1b[2J\\xc2\\x9b" + last_byte)) << viewer;
  }
}

TEST_F(Safety, FormatsWhoseViewersNeedUtf8HaveNothingElse) {
  REQUIRE_TOOLS("iconv");
  write("symbols", "#+t 0\n0x50000000 0x50000020 gr\xfc\n#+f 1 d\xe4tei\tgr\xfc\n#+p 0 20 1:3\n");
  write("calls",
        "cmd: caf\xe9\npositions: instr line\nevents: Ir\nfn=0x50000000\n0x50000000 0 5\n"
        "ob=lib\nfl=\xe9.c\nfn=nat\xefve\n0x10 1 2\n");
  output_of("jitfix calls -s symbols --to cachegrind -o out && iconv -f utf8 -t utf8 out");
  EXPECT_THAT(read("out"), HasSubstr("fl=d\\xe4tei\nfn=gr\\xfc\n3 5\n"));

  write("heap",
        "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x50000001 0x400001\n\n"
        "MAPPED_LIBRARIES:\n400000-401000 r-xp 0 00:00 1 /caf\xe9\n");
  output_of("jitfix heap -s symbols --to pprof -o out");
  EXPECT_THAT(read("out"),
              testing::AllOf(HasSubstr("gr\\xfc"), HasSubstr("d\\xe4tei"), HasSubstr("/caf\\xe9")));
}

TEST_F(Safety, ABackslashInANameIsNoEscapeInTheReport) {
  write("folded", "main;0x1004 3\n");
  write("symbols", "1000 10 RegExp:[^\\x0a]+\n");
  EXPECT_EQ(hottest(fix("folded -s symbols")), (Costs{{"RegExp:[^\\x0a]+", 3}}));
}

TEST_F(Safety, OnlyACopyOfASessionIsReplaced) {
  const fs::path recording = testdata("oprofile/mmap");
  const std::string symbols = " -s " + quote(files_in(recording, "*.@(ranges|map)").at(0));
  output_of(
      fmt::format("mkdir all && tar -xzf {} -C all && mv all/* input && cp -r input raw && cp -r "
                  "input mended && "
                  "find raw -name 'CPU*' -type f | head -n 1 | xargs -d '\\n' truncate -s +8",
                  quote(recording / "session.tar.gz")));
  ASSERT_THAT(jitfix("mended --in-place" + symbols), succeeds());
  for (const std::string other : {"raw", "mended"}) {
    output_of("rm -rf before; cp -r " + other + " before");
    EXPECT_THAT(jitfix(fmt::format("input -o {}{}", other, symbols)),
                ExitsWith(1, "is not replaced"));
    EXPECT_THAT(sh("diff -r before " + other), succeeds());
  }
  for (int run = 0; run < 2; ++run) EXPECT_THAT(jitfix("input -o copy" + symbols), succeeds());
}

TEST_F(Safety, TheNextRunRemovesWhatSigkillHasLeft) {
  write("symbols", "0x50000000 0x50000020 f\n");
  write("profile", "0x50000000;0x50000004 1\n");
  EXPECT_EQ(output_of(R"(
    mkfifo pipe
    jitfix - --format valgrind-log -s symbols -o killed <pipe &
    exec 3>pipe; echo waiting >&3
    until ls -d .jitfix-*/staged >/dev/null 2>&1 || ! kill -0 $!; do sleep 0.05; done
    jitfix profile -s symbols -o out; ls -d .jitfix-* | wc -l
    kill -9 $!; wait
    jitfix profile -s symbols -o out; ls -A)"),
            "1\nout\npipe\nprofile\nsymbols\n");
}

TEST_F(Safety, DeeplyNestedSymbolsAreListedAsShallowOnesAre) {
  constexpr int kDepth = 400;
  std::string symbols;
  std::string profile;
  std::map<std::string, std::string> expected;
  for (int n = 0; n < kDepth; ++n) {
    // Each name comes twice.
    symbols += fmt::format("{:#x} {:#x} f{}\n", 0x50000000 + n, 0x50001000 - n, n / 2);
    if (n < 6) continue;
    profile += fmt::format("m;{:#x} 1\n", 0x50000000 + n);
    expected["auto"] +=
        fmt::format("m;f{} | f{} | f{} | +{} more 1\n", n / 2, n / 2 - 1, n / 2 - 2, n / 2 - 2);
    expected["last"] += fmt::format("m;f{} 1\n", n / 2);
    expected["first"] += "m;f0 1\n";
  }
  for (const auto& [mode, text] : expected) {
    EXPECT_EQ(rewrite(profile, symbols, "--reuse " + mode), text);
  }
}

TEST_F(Safety, GzipMembersMayBeginAnywhere) {
  // A name in the header makes it straddle the reader's buffers now and then.
  write("symbols", "0x50000000 0x50000020 f\n");
  const std::string name(200, 'n');
  write(name, "m;0x50000004 1\n");
  output_of("gzip -c " + name +
            " >member; for _ in {1..12}; do cat member member >twice; mv twice member; done");
  EXPECT_EQ(hottest(fix("member -s symbols")), (Costs{{"f", 4096}}));
  EXPECT_THAT(sh("head -c 260 member >wrong; printf X | dd of=wrong bs=1 seek=$(($(gzip -c " +
                 name + " | wc -c) - 6)) conv=notrunc; jitfix wrong -s symbols"),
              ExitsWith(1, "a wrong checksum"));
}

TEST_F(Safety, AnInputThatChangesMeanwhileIsAnError) {
  // Opening the pipe waits for jitfix, which has the profile open by then.
  const auto with_change = [&](const std::string& arguments, const std::string& change) {
    return sh("rm -f pipe; mkfifo pipe; jitfix " + arguments + " -s pipe & exec 3>pipe; " + change +
              "; echo 0x50000000 0x50000020 f >&3; exec 3>&-; wait $!");
  };
  write("profile", "m;0x50000004 1\n");
  EXPECT_THAT(with_change("profile", "echo 'longer;0x50000004 7' >profile"),
              ExitsWith(1, "changed while it was read"));
  output_of("mkdir all && tar -xzf " + quote(testdata("oprofile/mmap/session.tar.gz")) +
            " -C all && mv all/* session");
  EXPECT_THAT(with_change("session --in-place", "echo new >session/more"),
              ExitsWith(1, "changed while it was read"));
  EXPECT_EQ(read("session/more"), "new\n");
}

TEST_F(Safety, AReportIsAsPrivateAsItsMostPrivateProfile) {
  write("open", "m;0x1004 1\n");
  write("closed", "m;0x1004 1\n");
  write("map", "1000 10 f\n");
  EXPECT_EQ(
      output_of("umask 022; chmod 644 open; chmod 640 closed; jitfix open -s map --report one; "
                "jitfix open closed -s map --report both; stat -c %a one both"),
      "644\n640\n");
}

TEST_F(Safety, PrivateStandardInputGivesAPrivateOutput) {
  write("profile", "m;0x1004 1\n");
  EXPECT_EQ(
      output_of("chmod 600 profile; jitfix - -s <(echo 1000 10 f) -o out <profile; stat -c %a out"),
      "600\n");
}

}  // namespace
}  // namespace jitfix::test
