#include <fmt/format.h>

#include "support/jitdump_builder.h"
#include "support/sandbox.h"
#include "symbols/load.h"

namespace jitfix::test {
namespace {

using namespace std::string_literals;

class Symbols : public Sandbox {
 protected:
  /// A line per symbol: its first and last address, name, lifetime and line table.
  std::string load(std::string_view content, const symbols::LoadOptions& options = {}) {
    write("symbols", content);
    return load_path("symbols", options);
  }

  std::string load_path(const fs::path& path, const symbols::LoadOptions& options = {}) {
    messages_.clear();
    try {
      const symbols::LoadedSymbols loaded = symbols::load({{path_of(path)}}, options);
      for (const std::string& warning : loaded.diagnostics.warnings()) messages_ += warning + "\n";
      std::string listing;
      for (const Symbol& symbol : loaded.map->symbols()) listing += describe(symbol) + "\n";
      return listing;
    } catch (const Error& error) {
      messages_ = error.what();
      return "error";
    }
  }

  static symbols::LoadOptions with_pattern(const std::string& pattern) {
    return {nullptr, symbols::LogPattern(pattern)};
  }

  const std::string& messages() const { return messages_; }

 private:
  static std::string describe(const Symbol& symbol) {
    std::string text =
        fmt::format("{:x}-{:x} {}", symbol.extent.first, symbol.extent.last, symbol.name);
    if (symbol.loaded != 0) text += fmt::format(" from {}", symbol.loaded);
    if (symbol.unloaded != kForever) text += fmt::format(" to {}", symbol.unloaded);
    if (symbol.details == nullptr) return text;
    for (const auto& [offset, source, inlined, hidden] : symbol.details->lines) {
      text += fmt::format(" +{}={}:{}", offset, source.file, source.line);
      for (const InlinedCall* call = inlined; call != nullptr; call = call->outer) {
        text += fmt::format(" in {} from {}:{}", call->callee, call->site.file, call->site.line);
      }
    }
    return text;
  }

  std::string messages_;
};

constexpr std::string_view kTwo = "a000-a00f f(int, char)\nb000-b01f größe\n";

TEST_F(Symbols, ReadsEverySpellingOfAList) {
  for (
      const std::string& text : {
          "0xa000 0xa010 f(int, char)\n0xb000 0xb020 größe\n"s,
          "a000 A010 f(int, char)\r\n0XB000 b020 größe"s,
          "\xef\xbb\xbf# code\n\n  0xa000\t0xa010 \t f(int, char)  \n// more\n0xb000 0xb020 größe\r"s,
          "0xa000 0xa010 f(int, char)\r0xb000 0xb020 größe\r"s,
          "a000 10 f(int, char)\nb000 20 größe\n"s,
          "0xa000 10 f(int, char)\n0xb000 20 größe\n"s,
          "0x000000000000a000 0x0000000000000010 f(int, char)\n0xb000 0x20 größe\n"s,
      }) {
    EXPECT_EQ(load(text), kTwo) << text;
    EXPECT_EQ(messages(), "") << text;
  }
}

TEST_F(Symbols, ReadsCompressedAndUtf16Lists) {
  REQUIRE_TOOLS("zstd iconv");
  write("plain", "0xa000 0xa010 f(int, char)\r\n0xb000 0xb020 größe\r\n");
  for (const char* filter :
       {"gzip", "zstd", "iconv -f UTF-8 -t UTF-16", "iconv -f UTF-8 -t UTF-16BE",
        "iconv -f UTF-8 -t UTF-16 | gzip", "split -l 1 --filter=gzip"}) {
    output_of(fmt::format("cat plain | {} >packed", filter));
    EXPECT_EQ(load_path("packed"), kTwo) << filter;
  }
}

TEST_F(Symbols, CountsAndReportsWhatItSkips) {
  EXPECT_EQ(
      load("My JIT\na000 10 f(int, char)\nrest of a name\nb000 20 größe\nc000 0 empty\nd000 1"),
      kTwo);
  EXPECT_THAT(messages(), HasSubstr("skipped 3 lines, the first at line 3"));
}

TEST_F(Symbols, ReachesTheTopOfTheAddressSpace) {
  const std::string top = "fffffffffffffff0-ffffffffffffffff top\n";
  EXPECT_EQ(load("fffffffffffffff0 10 top\nfffffffffffffff0 11 beyond\n"), top);
  EXPECT_EQ(load("0xfffffffffffffff0 0x10000000000000000 top\n"), top);
}

TEST_F(Symbols, ConflictingEvidenceNeedsTheFormatSaid) {
  const std::string mixed = "0xa000 0xa010 f\n0xb000 0x20 g\n";
  EXPECT_EQ(load(mixed), "error");
  EXPECT_THAT(messages(), HasSubstr("--symbols-format"));
  EXPECT_EQ(load(mixed, {symbols::reader_named("ranges"), std::nullopt}), "a000-a00f f\n");
  EXPECT_THAT(messages(), HasSubstr("sizes are being read as ends"));
  load("0xa000 0xa010 f\n", {symbols::reader_named("perf-map"), std::nullopt});
  EXPECT_THAT(messages(), HasSubstr("look like ends"));
}

TEST_F(Symbols, AFileWithoutEntriesIsAnError) {
  for (const char* text : {"", "# nothing\n", "just words\n"}) {
    EXPECT_EQ(load(text), "error");
    EXPECT_THAT(messages(), HasSubstr("no usable symbol"));
  }
  EXPECT_EQ(load_path(testdata("callgrind/tiny-instr/callgrind.out.gz")), "error");
  EXPECT_THAT(messages(), HasSubstr("not a list of symbols"));
}

TEST_F(Symbols, AFolderIsReadInNumericOrder) {
  write("folder/10.map", "b000 20 größe\n");
  write("folder/2.map", "a000 10 f(int, char)\n");
  write("folder/README", "words\n");
  EXPECT_EQ(load_path("folder"), kTwo);
  EXPECT_THAT(messages(), HasSubstr("skipped 1 file"));
}

JitdumpBuilder full_dump(const JitdumpBuilder::Header& header = {}) {
  return JitdumpBuilder(header)
      .lines(0x1000, {{0x1000, 3, "a.c"}, {0x1004, 4, "\xff"}})
      .load(10, 0x1000, 9, "odd")
      .record(99, 11, "unknown")
      .move(20, 0x1000, 0x2000, 9)
      .record(3, 30, "");
}

constexpr std::string_view kFullDump =
    "1000-1008 odd from 10 to 20 +0=a.c:3 +4=a.c:4\n2000-2008 odd from 20 +0=a.c:3 +4=a.c:4\n";

TEST_F(Symbols, ReadsAJitdumpInBothByteOrders) {
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(load(full_dump({big_endian}).bytes), kFullDump);
    EXPECT_EQ(messages(), "");
  }
}

TEST_F(Symbols, WarnsOfAJitdumpFromTheFuture) {
  EXPECT_EQ(load(full_dump({false, 3}).bytes), kFullDump);
  EXPECT_THAT(messages(), HasSubstr("version 3"));
  EXPECT_EQ(load(full_dump({false, 1, 6}).bytes), kFullDump);
  EXPECT_THAT(messages(), HasSubstr("flags 0x6"));
}

TEST_F(Symbols, TakesTheShiftOffLineAddressesOnlyIfAllTablesHaveIt) {
  JitdumpBuilder dump;
  dump.lines(0x1000, {{0x1040, 1, "a"}, {0x1050, 2, "a"}}).load(1, 0x1000, 0x80, "f");
  EXPECT_EQ(load(dump.bytes), "1000-107f f from 1 +0=a:1 +16=a:2\n");
  dump.lines(0x2000, {{0x1ff8, 5, "b"}}).load(2, 0x2000, 8, "g");
  EXPECT_EQ(load(dump.bytes), "1000-107f f from 1 +64=a:1 +80=a:2\n2000-2007 g from 2 +0=b:5\n");
}

TEST_F(Symbols, AJitdumpCutAnywhereGivesAWarningOrAnError) {
  const std::string whole = read(testdata("callgrind/evict-moved/symbols.dump"));
  const std::size_t record = get(whole, 44, 4);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::string listing = load(whole.substr(0, size));
    if (size < 40 + record) {
      EXPECT_EQ(listing, "error") << size;
    } else {
      EXPECT_EQ(split(listing).size(), (size - 40) / record) << size;
      EXPECT_EQ(messages().empty(), (size - 40) % record == 0) << size;
    }
  }
}

TEST_F(Symbols, ReadsAnOpagentDumpLikeTheRangesOfTheSameRun) {
  const auto dump = split(load_path(testdata("oprofile/pages-agent/12088.dump")));
  EXPECT_EQ(messages(), "");
  const auto ranges = split(load_path(testdata("oprofile/pages-agent/jit.ranges")));
  ASSERT_EQ(dump.size(), ranges.size());
  for (std::size_t n = 0; n < dump.size(); ++n) {
    EXPECT_THAT(dump[n], testing::StartsWith(ranges[n] + " from"));
  }
  EXPECT_THAT(dump, testing::Contains(HasSubstr(" to ")));
  EXPECT_THAT(dump, testing::Contains(HasSubstr(" +0=")));
}

TEST_F(Symbols, ReadsAnObjectWhoseSectionHasItsRunTimeAddress) {
  REQUIRE_TOOLS("cc objcopy");
  write("f.s",
        ".file 1 \"/src/f.c\"\n.type f, %function\nf:\n.loc 1 7\n.long 0\nnop\n.size f, 16\n.skip "
        "16\n");
  output_of("cc -c f.s && objcopy --change-section-address .text=0x7f0000001000 f.o placed.o");
  EXPECT_THAT(load_path("placed.o"),
              testing::MatchesRegex("7f0000001000-7f000000100f f \\+[04]=/src/f.c:7\n"));
  EXPECT_EQ(load_path("f.o"), "error");
  EXPECT_THAT(messages(), HasSubstr("no run-time address"));
}

TEST_F(Symbols, NodesFileNamesBecomePathsThatViewersCanOpen) {
  const auto load_with = [&](const std::string& file, const std::string& inlined) {
    return load(JitdumpBuilder()
                    .lines(0xa000, {{0xa000, 3, file}, {0xa004, 4, inlined}})
                    .load(1, 0xa000, 16, "JS:*f /a b.js:2:9")
                    .bytes);
  };
  const std::string function = "a000-a00f JS:*f /a b.js:2:9 from 1";
  for (const std::string& file : {"file:///a%20b.js"s, "V8\0\0\5\0x"s, "\xe6\x38\x81\5abc"s}) {
    EXPECT_EQ(load_with(file, file), function + " +0=/a b.js:3 +4=/a b.js:4\n");
  }
  EXPECT_EQ(load_with("V8\0\0\5\0x"s, "/another/file.js"), function + " +0=:0\n");
  EXPECT_THAT(messages(), HasSubstr("source lines are damaged"));
}

TEST_F(Symbols, ALineThatCompressionHasCutIsSkipped) {
  write("whole", "a000 10 f\nb000 20 the_long_name\n");
  // That takes off the trailer and the last few letters.
  output_of("gzip -n <whole | head -c -13 >cut");
  EXPECT_EQ(load_path("cut"), "a000-a00f f\n");
  EXPECT_THAT(messages(), HasSubstr("line 2: it is cut off"));
}

TEST_F(Symbols, ATitleIsNoCauseForAWarning) {
  EXPECT_EQ(load("Start End Name\n0xa000 0xa010 f(int, char)\n0xb000 0xb020 größe\n"), kTwo);
  EXPECT_EQ(messages(), "");
}

TEST_F(Symbols, ReadsALogThroughAPattern) {
  const auto options = with_pattern(
      R"(^(?P<time>\S+) (?:new (?<start>\w+)\+(?P<size>\d+) (?P<name>\w+)(?: (?P<file>\S+):(?P<line>\d+))?)"
      R"(|(?P<unload>free) (?P<start>\w+)))");
  EXPECT_EQ(load("starting\n1.5 new a000+16 f x.c:3\n7 new 0xb000+32 g\n2.0 free a000\n", options),
            "a000-a00f f from 1500000000 to 2000000000 +0=x.c:3\nb000-b01f g from 7\n");
}

TEST_F(Symbols, APatternWithANewlineSpansLines) {
  EXPECT_EQ(load("code f(int, char)\r\n at a000 10\r\ncode größe\r\n at b000 20\r\n",
                 with_pattern(R"(^code (?P<name>.*)\n at (?P<start>\w+) (?P<size>\w+)$)")),
            kTwo);
}

TEST_F(Symbols, ALoneCrEndsALineOfALog) {
  for (const char* pattern : {R"((?P<name>.*) at (?P<start>\w+) (?P<size>\w+))",
                              R"((?P<name>.*) at (?P<start>\w+) (?P<size>\w+)\n)"}) {
    EXPECT_EQ(load("f(int, char) at a000 10\rgröße at b000 20\r", with_pattern(pattern)), kTwo);
  }
}

TEST_F(Symbols, APatternNeedsItsGroups) {
  for (const char* pattern :
       {"(", "(?P<start>.)(?P<name>.)", "(?P<start>.)(?P<end>.)(?P<name>.)(?P<typo>.)"}) {
    EXPECT_THROW(with_pattern(pattern), UsageError) << pattern;
  }
}

TEST_F(Symbols, AV8LogWithCarriageReturnsAloneIsRefusedForThat) {
  write("profile", "m;0x1004 1\n");
  write("log", "v8-version,11,3,244,8,0\rcode-creation,JS,13,1,0x1000,16,f a.js:1:1,0x1,*\r");
  EXPECT_THAT(jitfix("profile -s log"), ExitsWith(1, "its lines end in CR alone"));
}

using RangeFile = Sandbox;

TEST_F(RangeFile, TheRangeBeforeTheFirstNoteHasItsPositions) {
  EXPECT_EQ(rewrite("main;0x1004 3\n",
                    "0x2000 0x2010 other\n0x1000 0x1010 run\n#+f 1 a.js\trun\n#+f 2 b.js\tmix\n"
                    "#+p 0 10 1:3 2:4\n",
                    "--strict"),
            "main;run;mix_[i] 3\n");
}

using RangeNotes = Sandbox;

TEST_F(RangeNotes, AnAddressInPlaceOfAnOffsetIsReported) {
  write("stacks", "0x7f0000001004 1\n");
  write("ranges",
        "0x7f0000001000 0x7f0000001010 f\n#+f 1 a.c\tf\n#+p 7f0000001000 7f0000001008 1:3\n");
  EXPECT_THAT(jitfix("stacks -s ranges"), ExitsWith(0, "two offsets into the range above"));
}

constexpr std::string_view kRangeWithCallee =
    "0x1000 0x1010 cold\n#+f 0 f\tcold\n#+f 1 f\tcallee\n#+p 0 8 0:1 1:1\n";

TEST_F(RangeNotes, AFunctionWithoutANameIsNotTheOneThatHadItsNumber) {
  write("stacks", "0x2004 1\n");
  write("ranges", std::string(kRangeWithCallee) +
                      "0x2000 0x2010 hot\n#+f 0 f\thot\n#+f 1 f\t\n#+p 0 8 0:1 1:1\n");
  EXPECT_THAT(jitfix("stacks -s ranges -o out"), ExitsWith(0, "skipped 2 lines"));
  EXPECT_EQ(read("out"), "hot 1\n");
}

TEST_F(RangeNotes, ThePositionsOfASkippedRangeAreNotThoseOfTheOneBefore) {
  std::string positions;
  for (int count = 0; count < 99; ++count) positions += "#+p 8 10 0:1 1:1\n";
  write("stacks", "0x1004 1\n0x100c 2\n");
  for (const char* range : {"0x2000 0x2010 \n", "0x2000 0x20?0 f\n", "0x2010 0x2000 f\n"}) {
    write("ranges", std::string(kRangeWithCallee) + range + positions);
    EXPECT_THAT(jitfix("stacks -s ranges -o out"), ExitsWith(0, "line 5")) << range;
    EXPECT_EQ(read("out"), "cold;callee_[i] 1\ncold 2\n") << range;
  }
}

TEST_F(RangeNotes, ANoteDoesNotMakeALogAListOfSymbols) {
  std::string log = "#+t 5\n1000 1010 bytes were read\n";
  for (int count = 0; count < 99; ++count) log += "compiling a function\n";
  write("stacks", "0x1004 1\n");
  write("log", log);
  EXPECT_THAT(jitfix("stacks -s log"), ExitsWith(1, "not a list of symbols"));
}

TEST_F(RangeNotes, PositionsMayComeInAnyOrder) {
  std::vector<std::string> positions{"#+p 0 10 0:1 1:1\n", "#+p 10 20 0:1 2:1\n",
                                     "#+p 20 30 0:1 3:1\n"};
  do {
    const std::string ranges =
        "0x1000 0x1040 run\n#+f 0 f\trun\n#+f 1 f\ta\n#+f 2 f\tb\n#+f 3 f\tc\n" + positions[0] +
        positions[1] + positions[2];
    EXPECT_EQ(rewrite("0x1004 1\n0x1014 2\n0x1024 3\n0x1034 4\n", ranges),
              "run;a_[i] 1\nrun;b_[i] 2\nrun;c_[i] 3\nrun 4\n")
        << ranges;
  } while (std::ranges::next_permutation(positions).found);
}

using ElfObject = Sandbox;

TEST_F(ElfObject, MayBeCalledRelocatableAndHaveAbsoluteLines) {
  REQUIRE_TOOLS("cc objcopy");
  write("f.c", "\n\nvoid f(void) {}\n");
  output_of(
      "cc -g -nostdlib -static -Wl,-Ttext=0x50000000,-e,f -o linked f.c && "
      "objcopy -N f --add-symbol f=.text:-0x50000000,function linked object");
  // As LuaJIT writes it: the symbol counts from its section, and the type is ET_REL.
  write("object", read("object").replace(16, 1, "\1"));
  write("log", "==7==    at 0x50000000: ???\n");
  EXPECT_EQ(output_of("jitfix log -s object -o -"), "==7==    at 0x50000000: f (f.c:3)\n");
}

}  // namespace
}  // namespace jitfix::test
