#include <fmt/format.h>

#include <random>

#include "support/callgrind_model.h"
#include "support/jitdump_builder.h"
#include "support/text.h"

namespace jitfix::test {
namespace {

constexpr std::string_view kSymbols = "0x5000000 0x5000010 f\n0x5000010 0x5000020 g\n";

std::string profile_with(std::string_view body) {
  return "positions: instr line\nevents: Ir Dr\n\n" + std::string(body);
}

class CallgrindSyntax : public Sandbox {
 protected:
  CallgrindModel model_of(std::string_view body, std::string_view symbols = kSymbols,
                          const std::string& options = "") const {
    return CallgrindModel(rewrite(profile_with(body), symbols, options));
  }

  Result run(std::string_view profile) const {
    write("profile", profile);
    write("symbols", kSymbols);
    return jitfix("profile -s symbols -o out --format callgrind");
  }
};

TEST_F(CallgrindSyntax, NoNameBreaksTheSyntax) {
  for (const char* name : {"(7) it's", "(7)", "a=b: c", "calls=1 0", "\xff\xfe", "0x5000010"}) {
    for (const char* function : {"0x5000000", "(7) 0x5000000"}) {
      const CallgrindModel model = model_of(fmt::format("fn={}\n0x5000000 0 3\n", function),
                                            fmt::format("0x5000000 0x5000010 {}\n", name));
      EXPECT_EQ(model.lines.at(0).function, name);
    }
  }
  EXPECT_EQ(model_of("fn=0x5000000\n0x5000000 0 3\n",
                     JitdumpBuilder().load(1, 0x5000000, 4, "a\nb").bytes)
                .self_costs(),
            (Costs{{"a\\nb", 3}}));
}

TEST_F(CallgrindSyntax, CodeThatWasCompiledTwiceAddsUp) {
  EXPECT_EQ(model_of("fn=0x10\n0x10 0 3\nfn=0x20\n0x20 0 4\n", "0x10 0x18 _Z1fi\n0x20 0x28 _Z1fi\n")
                .self_costs(),
            (Costs{{"f(int)", 7}}));
}

TEST_F(CallgrindSyntax, LaterBlocksKeepTheStateThatARewrittenOneLeft) {
  const CallgrindModel model = model_of(
      "ob=(1) ???\nfl=(1) ???\nfn=(1) 0x5000000\n0x5000000 0 1\n+16 0 2\n"
      "cob=(2) lib\ncfi=(2) a.c\ncfn=(2) native\ncalls=1 0x80 9\n* 0 5\n\n"
      "fn=(3) 0x5000030\n+32 0 4\n\nob=(2)\nfl=(2)\nfn=(2)\n0x80 9 5\n");
  EXPECT_EQ(model.self_costs("???"), (Costs{{"0x5000030", 4}}));
  EXPECT_EQ(model.lines.at(2).address, 0x5000030U);
  EXPECT_EQ(model.self_costs("lib"), (Costs{{"native", 5}}));
  EXPECT_EQ(model.lines.back().file, "a.c");
}

TEST_F(CallgrindSyntax, NumbersThatJitfixTookAreNotGivenOutTwice) {
  std::string body = "fn=(1) 0x5000000\n0x5000000 0 1\nob=lib\n";
  for (int number = 500'000; number < 500'008; ++number) {
    body += fmt::format("fn=({0}) n{0}\n1 1 1\n", number);
  }
  const CallgrindModel model =
      model_of(body + "ob=???\nfn=(1)\n0x5000000 0 1\nob=lib\nfn=(500002)\n1 1 1\n");
  EXPECT_EQ(model.self_costs(), (Costs{{"f", 2}}));
  EXPECT_EQ(model.self_costs("lib").size(), 8U);
  EXPECT_EQ(model.self_costs("lib").at("n500002"), 2U);
}

TEST_F(CallgrindSyntax, JitLinesUnderANativeFunctionMoveAndStayConnected) {
  const CallgrindModel model = model_of("ob=vm\nfn=interpret'2\n0x1000 0 1\n0x5000010 0 7\n");
  EXPECT_EQ(model.lines.back().function, "g");
  EXPECT_EQ(model.inclusive_costs("vm"), (Costs{{"interpret", 8}}));
}

TEST_F(CallgrindSyntax, ALaterCallCanShowThatLinesAreNativeAfterAll) {
  const std::string huge_library = profile_with(
      "ob=lib\nfn=hot\n0x1000 0 1\n0x5000010 0 7\nfn=main\ncfn=far\ncalls=1 0x6000000 0\n0x10 0 "
      "1\n");
  EXPECT_EQ(rewrite(huge_library, kSymbols), huge_library);
}

TEST_F(CallgrindSyntax, OffsetsUnderJitCodeStay) {
  const CallgrindModel model = model_of(
      "ob=???\nfn=0x5000000\n0x2000 0 2\n0x5000000 0 1\nob=vm\nfn=main\ncfn=builtin\ncalls=1 "
      "0x2000 0\n0x10 0 1\n",
      std::string(kSymbols) + "0x2000 0x2100 Builtin:X\n");
  EXPECT_EQ(model.self_costs(), (Costs{{"f", 1}}));
}

TEST_F(CallgrindSyntax, AnOffsetInAChainOfCallersStays) {
  const std::string stripped = profile_with(
      "ob=libc\nfn=malloc'0x0000000005000000\n0x10 0 1\nob=big\nfn=0x0000000005000000\n0x5000000 0 "
      "1\n");
  EXPECT_EQ(rewrite(stripped, kSymbols), stripped);
}

TEST_F(CallgrindSyntax, ABaseOrMapsTurnOffsetsIntoAddresses) {
  write("maps", "04fff000-05001000 r-xp 00000000 00:00 1 /lib/aot.so\n");
  for (const char* option : {"--base aot.so=0x4fff000", "--maps maps"}) {
    const CallgrindModel model =
        model_of("ob=/lib/aot.so\nfn=0x1000\n0x1000 0 1\n+1 0 2\n+15 0 4\nfn=named\n0x1000 0 8\n",
                 kSymbols, option);
    EXPECT_EQ(model.self_costs(), (Costs{{"f", 3}, {"g", 4}})) << option;
    EXPECT_EQ(model.lines.at(1).address, 0x5000001U);
  }
}

TEST_F(CallgrindSyntax, ACycleOfJumpsIsNotCountedTwice) {
  const CallgrindModel model = model_of(
      "fn=0x5000000\n0x5000000 0 10\njump=10 +16 0\n* 0\n+16 0 10\njcnd=9/10 -16 0\n* 0\n+2 0 1\n");
  EXPECT_EQ(model.call_counts(), (Costs{{"f -> g", 10}, {"g -> f", 9}}));
  EXPECT_EQ(model.inclusive_costs(), (Costs{{"f", 21}, {"g", 11}}));
}

// Callgrind lists some functions in several blocks, with other functions between them.
TEST_F(CallgrindSyntax, AFunctionThatIsScatteredOverBlocksIsConnectedOnce) {
  for (const char* jump : {"", "jump=10 0x5000010 0\n* 0\n"}) {
    for (const char* end : {"", "fn=other\n0x10 0 1\n", "fn=other\n0x10 0 1\ncfn=(2"}) {
      const CallgrindModel model =
          model_of(fmt::format("fn=0x5000000\n0x5000000 0 10\n{}fn=other\n0x10 0 1\n"
                               "fn=0x5000000\n0x5000014 0 700\nfn=0x5000000\n0x5000010 0 10\n"
                               "fn=0x5000000\n0x500001f 0 10\n{}",
                               jump, end));
      EXPECT_EQ(model.call_counts(), (Costs{{"f -> g", 10}})) << jump << end;
      EXPECT_EQ(model.inclusive_costs(), (Costs{{"f", 730}, {"g", 720}})) << jump << end;
    }
  }
}

TEST_F(CallgrindSyntax, SourceLinesComeFromTablesAndFromNames) {
  JitdumpBuilder dump;
  dump.lines(0x100, {{0x100, 3, "a.js"}, {0x104, 70, "inlined.js"}}).load(1, 0x100, 8, "f");
  dump.load(2, 0x200, 8, "JS:*g /b.js:12:1");
  std::string found;
  for (const auto& line :
       model_of("fn=0x100\n0x100 0 1\n+2 0 1\n+2 0 1\nfn=0x200\n0x200 0 1\n+1 100 1\n+1 0 1\n",
                dump.bytes)
           .lines) {
    found += fmt::format("{}:{} ", line.file, line.line);
  }
  EXPECT_EQ(found, "a.js:3 a.js:3 inlined.js:70 /b.js:12 /b.js:12 /b.js:12 ");
}

TEST_F(CallgrindSyntax, TheLineTableShowsWhereTheFileInANameBegins) {
  JitdumpBuilder dump;
  dump.lines(0x100, {{0x100, 4, "/x.js"}}).load(1, 0x100, 8, "JS:*GET /users /x.js:3:4");
  EXPECT_THAT(rewrite(profile_with("fn=0x100\n0x100 0 1\n"), dump.bytes),
              HasSubstr("\nfl=/x.js\n"));
}

TEST_F(CallgrindSyntax, EachSpellingOfANumberIsReadAndWrittenAlike) {
  const std::string profile =
      "positions: instr line\nevents: Ir\nfn=0xabcdef0123456700\n0xabcdef0123456700 0 1\n"
      "+1 0 20\n+1 0 0 \n+1 17 300\n+1 0 4000\n+1\t0 5\n-2 +3 60\n+1 0 \n+1 0 12345678901\n"
      "cfn=a\ncalls=1 0xfedcba9876543210 0\n* 0 7\ncfn=b\ncalls=0x10 0xABC 12 \n* * 8\n"
      "cfn=c\ncalls=12345678901234567 +3 0 \n+1 0 9 \ncfn=d\ncalls=2 0x0 0\n* 0 "
      "12345678901234567\n";
  const CallgrindModel before(profile);
  const CallgrindModel after(
      rewrite(profile, "0xabcdef0123456700 0xabcdef0123456800 JS:*f /a.js:70000:1\n"));
  const auto costs_of = [](const CallgrindModel& model) {
    std::vector<std::vector<std::uint64_t>> rows;
    rows.reserve(model.lines.size() + model.calls.size());
    for (const auto& line : model.lines) rows.push_back({line.address, line.cost});
    for (const auto& [site, target, count] : model.calls) {
      rows.push_back({site.address, site.cost, count, target.address, target.line});
    }
    return rows;
  };
  EXPECT_EQ(costs_of(after), costs_of(before));
  EXPECT_EQ(after.calls.size(), 4U);
  for (const auto& line : after.lines) EXPECT_EQ(line.line, 70'000U);
  for (const auto& call : after.calls) EXPECT_EQ(call.site.line, 70'000U);
}

TEST_F(CallgrindSyntax, AVeryLongRunOfLinesKeepsItsSums) {
  constexpr std::uint64_t kLines = 500'000;
  std::string profile = "positions: instr\nevents: Ir\nfn=0x5000000\n0x5000000 1\n";
  for (std::uint64_t line = 0; line < kLines; ++line) profile += "+9999 99999999\n";
  const Address middle = 0x5000000 + 9999 * (kLines / 2) + 1;
  const std::string symbols =
      fmt::format("0x5000000 {0:#x} f\n{0:#x} {1:#x} g\n", middle, 2 * middle);
  EXPECT_EQ(CallgrindModel(rewrite(profile, symbols, "--symbols-format ranges")).self_costs(),
            (Costs{{"f", 1 + 99'999'999 * (kLines / 2)}, {"g", 99'999'999 * (kLines / 2)}}));
}

TEST_F(CallgrindSyntax, KeepsWhatItDoesNotUnderstandAndHowLinesEnd) {
  const std::string profile =
      "\xef\xbb\xbf" +
      replace_all(
          profile_with("fn=0x5000000\n# why\n0x5000000 0 1 2\nfuture=1\nsummary: 3 2\n+1 0 2\n"),
          "\n", "\r\n");
  const std::string result = rewrite(profile, kSymbols);
  EXPECT_THAT(result, testing::AllOf(testing::StartsWith("\xef\xbb\xbf"), HasSubstr("# why\r\n"),
                                     HasSubstr("future=1\r\n")));
  EXPECT_FALSE(contains(replace_all(result, "\r\n", ""), "\n"));
  EXPECT_EQ(CallgrindModel(result.substr(3)).self_costs(), (Costs{{"f", 3}}));
}

TEST_F(CallgrindSyntax, AMalformedLineIsAnErrorWithItsNumber) {
  for (const char* line : {"0x5000000 0 1x", "0x5000000", "1 2 3 4 5", "what", "frfn=(9)",
                           "calls=x", "1 1 99999999999999999999", "events:"}) {
    EXPECT_THAT(run(profile_with(fmt::format("fn=0x5000000\n1 1 1\n{}\n1 1 1\n", line))),
                ExitsWith(1, "profile:6: "))
        << line;
    EXPECT_FALSE(exists("out"));
  }
  EXPECT_THAT(run(profile_with("fn=f\n1 1 18446744073709551615\n1 1 1\n")),
              ExitsWith(1, "64 bits"));
}

TEST_F(CallgrindSyntax, TheEndOfAChunkIsNotTakenForTheEndOfTheFile) {
  // The last function is so long that a chunk has to end before it.
  const auto profile_where_f_ends_in = [](std::string_view transfer) {
    return profile_with(fmt::format("fn=0x5000000\n0x5000000 0 1\n{}\nfn=long\n#{}\n", transfer,
                                    std::string(1 << 20, '-')));
  };
  EXPECT_THAT(run(profile_where_f_ends_in("jump=7 +5 0")), succeeds());
  EXPECT_TRUE(contains(read("out"), "\njump=7 +5 0\n"));
  EXPECT_THAT(run(profile_where_f_ends_in("calls=7 +5 0")),
              ExitsWith(1, "profile:7: a cost line must follow"));
}

TEST_F(CallgrindSyntax, AProfileCutAnywhereIsRewrittenAsFarAsItGoes) {
  const std::string head =
      "creator: callgrind-3.19.0\n" + profile_with("fn=(1) 0x5000000\n0x5000000 0 5\n");
  const std::string tail = "cfn=(2) 0x5000010\ncalls=1 +16 0\n* 0 6\nfn=(2)\n+16 0 6\n";
  for (std::size_t size = 0; size <= tail.size(); ++size) {
    EXPECT_THAT(run(head + tail.substr(0, size)), ExitsWith(0, "cut off")) << size;
    EXPECT_THAT(read("out"), HasSubstr(") f\n0x5000000 0 5\n")) << size;
  }
}

TEST_F(CallgrindSyntax, JoinedProfilesKeepTheirProcessesApart) {
  write("profile", "pid: 7\n" + profile_with("fn=0x5000000\n0x5000000 0 1\n") + "pid: 8\n" +
                       profile_with("fn=0x5000000\n0x5000000 0 2\n"));
  write("perf-8.map", "5000000 10 eight\n");
  for (const char* symbols : {"", "-s perf-8.map"}) {
    EXPECT_EQ(
        CallgrindModel(output_of(fmt::format("jitfix profile -o - {}", symbols))).self_costs(),
        (Costs{{"eight", 2}}));
  }
}

TEST_F(CallgrindSyntax, EachProcessNamesItsOwnCallers) {
  const std::string part = profile_with("ob=libc\nfn=(1) malloc'0x5000000\n0x10 0 1\n");
  write("profile", "pid: 7\n" + part + "pid: 8\n" + part);
  write("maps/perf-7.map", "5000000 10 seven\n");
  write("maps/perf-8.map", "5000000 10 eight\n");
  const CallgrindModel model(output_of("jitfix profile -s maps -o -"));
  EXPECT_EQ(model.lines.at(0).function, "malloc'seven");
  EXPECT_EQ(model.lines.at(1).function, "malloc'eight");
}

TEST_F(CallgrindSyntax, WhatWasLearntOfANameOutlastsTheReuseOfItsNumber) {
  const std::string joined = profile_with(
                                 "ob=(1) lib\nfn=(1) hot\n0x1000 0 1\n0x5000010 0 7\n"
                                 "fn=(2) main\ncfn=(3) far\ncalls=1 0x6000000 0\n0x10 0 1\n") +
                             profile_with("ob=(1) other\nfn=(1) f\n0x10 0 1\n");
  EXPECT_EQ(rewrite(joined, kSymbols), joined);
}

// With periodic dumps, the jump into a long loop lies in an earlier part.
TEST_F(CallgrindSyntax, TheTurnsOfALoopAreNoCalls) {
  EXPECT_EQ(
      model_of("fn=0x5000000\n0x5000010 0 500\n+2 0 500\njcnd=500/500 -2 0\n* 0\n").call_counts(),
      (Costs{{"f -> g", 1}}));
}

TEST_F(CallgrindSyntax, WhatASplitLeavesUnnamedGoesByItsOwnAddress) {
  const CallgrindModel model = model_of("ob=???\nfn=0x5000000\n0x5000000 0 1\n+64 0 2\n");
  EXPECT_EQ(model.self_costs("???"), (Costs{{"0x0000000005000040", 2}}));
  EXPECT_EQ(model.inclusive_costs(), (Costs{{"f", 3}}));
}

TEST_F(CallgrindSyntax, AnEmptyFileStaysEmpty) {
  write("callgrind.out.7", "");
  EXPECT_THAT(jitfix("callgrind.out.7"), ExitsWith(0, "--separate-threads"));
  EXPECT_EQ(read("fixed.callgrind.out.7"), "");
}

/// Random functions over a small code cache, with relative positions, calls and jumps. It is long
/// enough to be read in several chunks.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    for (std::uint64_t start = 0; start < kSize; start += 16) {
      if (below(4) == 0) continue;
      names_[start / 16] = fmt::format("f{}", below(30));
      symbols += fmt::format("{:x} 10 {}\n", kCache + start, names_[start / 16]);
    }
    while (body.size() < 1'500'000) add_function();
  }

  std::string body;
  std::string symbols;
  Costs expected;

 private:
  static constexpr std::uint64_t kCache = 0x5000000;
  static constexpr std::uint64_t kSize = 1024;

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  std::string function_at(std::uint64_t offset) {
    const bool is_new = defined_.insert(offset).second;
    return is_new ? fmt::format("({}) {:#018x}", offset + 1, kCache + offset)
                  : fmt::format("({})", offset + 1);
  }

  std::string position_of(std::uint64_t offset) {
    const auto distance = static_cast<std::int64_t>(offset - at_);
    if (std::exchange(is_first_, false) || below(8) == 0) {
      return fmt::format("{:#x} 0", kCache + offset);
    }
    return distance == 0 ? "* *" : fmt::format("{:+} 0", distance);
  }

  void add_function() {
    body += "\nfn=" + function_at(below(kSize)) + "\n";
    for (std::uint64_t lines = 1 + below(30); lines > 0; --lines) {
      const std::uint64_t offset = below(5) == 0 ? below(kSize) : (at_ + below(6)) % kSize;
      const std::uint64_t cost = 1 + below(below(2) == 0 ? 3 : 100'000);
      body += fmt::format("{} {}{}\n", position_of(offset), cost, below(4) == 0 ? " 2" : "");
      at_ = offset;
      if (names_.contains(offset / 16)) expected[names_[offset / 16]] += cost;

      const std::uint64_t target = below(kSize);
      if (below(10) == 0) {
        body +=
            fmt::format("cfn={}\ncalls=2 {}\n* 0 50 1\n", function_at(target), position_of(target));
      }
      if (below(10) == 0) body += fmt::format("jcnd=1/3 {}\n* 0\n", position_of(target));
    }
  }

  std::mt19937_64 random_;
  std::map<std::uint64_t, std::string> names_;
  std::set<std::uint64_t> defined_;
  std::uint64_t at_ = 0;
  bool is_first_ = true;
};

TEST_F(CallgrindSyntax, AGeneratedProfileGetsTheCostsOfANaiveModel) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    const Generator generated(seed);
    write("profile", profile_with("ob=???\n" + generated.body));
    write("symbols", generated.symbols);
    rewrite_and_check("profile", "symbols");
    const CallgrindModel model(read("out"));
    EXPECT_EQ(model.self_costs(), generated.expected) << seed;
    EXPECT_EQ(model.totals, CallgrindModel(read("profile")).totals) << seed;
  }
}

}  // namespace
}  // namespace jitfix::test
