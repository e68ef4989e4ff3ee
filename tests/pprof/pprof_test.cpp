#include <fmt/format.h>

#include <protozero/varint.hpp>

#include "support/jitdump_builder.h"
#include "support/pprof_viewers.h"
#include "support/text.h"
#include "support/workload.h"

namespace jitfix::test {
namespace {

class PprofRecording : public RecordingTest {
 protected:
  static fs::path profile() { return files_in(GetParam(), "@(cpu|profile).*").at(0); }
  static bool is(std::string_view kind) { return contains(GetParam().filename().native(), kind); }

  static std::vector<std::string> viewers() {
    if (is("proto")) return {"go"};
    if (is("raw")) return {"google-pprof"};
    if (is("jemalloc")) return {"jeprof /bin/true"};
    return {"go", "google-pprof /bin/true", "jeprof /bin/true"};
  }

  Top top(const std::string& viewer, const fs::path& path) const {
    const bool in_bytes = !is("cpu") && (!is("proto") || is("heap"));
    return Top(output_of(top_command(viewer, path_of(path), in_bytes)));
  }
};

TEST_P(PprofRecording, ShowsItsTableInEveryViewer) {
  REQUIRE_TOOLS("go google-pprof jeprof");
  rewrite_and_check(profile(), files_in(GetParam(), "*.@(map|ranges)").at(0));
  const std::string table = read(GetParam() / "expected.tsv");
  Costs flat = read_table(table);
  for (const std::string& viewer : viewers()) {
    SCOPED_TRACE(viewer);
    Top shown = top(viewer, "out");
    EXPECT_EQ(total(shown.flat), total(top(viewer, profile()).flat));
    for (const auto& [name, cumulative] : read_table(table, 2)) {
      if (name.starts_with("Builtin:") || name.starts_with("BytecodeHandler:")) continue;
      // Viewers cut brackets out of the names that they read from a stub.
      if (!is("proto") && !shown.flat.contains(name) &&
          name.find_first_of("(<") != std::string::npos) {
        EXPECT_THAT(
            shown.cumulative,
            testing::Contains(testing::Pair(
                testing::StartsWith(std::string(trim(name.substr(0, name.find_first_of("(<-"))))),
                cumulative)));
        continue;
      }
      EXPECT_EQ(shown.cumulative[name], cumulative) << name;
      // They also hide the allocator's own frames, if they can name them.
      if (is("growth") || is("jemalloc")) continue;
      EXPECT_EQ(shown.flat[name], flat[name]) << name;
    }
  }
}

TEST_P(PprofRecording, ShowsItsTableAfterConversion) {
  REQUIRE_TOOLS("go");
  const Result result = jitfix(fmt::format("{} -s {} --to pprof -o out", quote(profile()),
                                           quote(files_in(GetParam(), "*.@(map|ranges)").at(0))));
  ASSERT_THAT(result, is("raw") ? ExitsWith(1, "needs a gperftools or jemalloc") : succeeds());
  if (is("raw")) return;
  EXPECT_EQ(output_of("ls"), "out\n");
  Top shown = top("go", "out");
  for (const auto& [name, cumulative] : read_table(read(GetParam() / "expected.tsv"), 2)) {
    if (name.starts_with("Builtin:") || name.starts_with("BytecodeHandler:")) continue;
    EXPECT_EQ(shown.cumulative[name], cumulative) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(, PprofRecording, testing::ValuesIn(recordings("pprof")), recording_name);

constexpr std::string_view kSymbols = "50000000 10 f\n50000010 10 g\n";
constexpr std::string_view kHeap =
    "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x50000010 "
    "0x50000011\n\nMAPPED_LIBRARIES:\n";

class Pprof : public Sandbox {
 protected:
  Top top(const std::string& viewer, bool in_bytes = false) const {
    return Top(output_of(top_command(viewer, path_of("out"), in_bytes)));
  }

  Result run(std::string_view profile, std::string_view symbols = kSymbols,
             const std::string& options = "-o out") const {
    write("profile", profile);
    write("symbols", symbols);
    return jitfix("profile -s symbols " + options);
  }
};

std::string cpu_profile(std::size_t word, bool big_endian) {
  std::string bytes;
  for (const unsigned value : {0U, 3U, 0U, 1000U, 0U, /**/ 5U, 3U, 0x50000010U, 0x50000010U, 0U,
                               /**/ 2U, 1U, 0x50000001U, /**/ 0U, 1U, 0U}) {
    put(bytes, value, word, big_endian);
  }
  return bytes + "00400000-00401000 r-xp 00000000 00:00 0 /bin/true\n";
}

TEST_F(Pprof, ReadsEveryWordFormat) {
  REQUIRE_TOOLS("go");
  for (const std::size_t word : {4U, 8U}) {
    for (const bool big_endian : {false, true}) {
      EXPECT_THAT(run(cpu_profile(word, big_endian)), succeeds());
      const Top shown = top("go");
      EXPECT_EQ(shown.flat.at("g"), 5U);
      EXPECT_EQ(shown.cumulative.at("f"), 7U);
    }
  }
}

TEST_F(Pprof, TheStubIsForTheProfiledMachine) {
  REQUIRE_TOOLS("readelf");
  const auto header_for = [&](std::size_t word, const std::string& triplet) {
    const std::string library =
        "00500000-00501000 r-xp 00000000 00:00 0 /lib/" + triplet + "/libc.so.6\n";
    EXPECT_THAT(run(cpu_profile(word, false) + library, kSymbols, "-o out --emit-elf jit.so"),
                succeeds());
    return output_of("readelf -h jit.so");
  };
  EXPECT_THAT(header_for(8, "aarch64-linux-gnu"), testing::ContainsRegex("ELF64.*AArch64"));
  EXPECT_THAT(header_for(4, "arm-linux-gnueabihf"), testing::ContainsRegex("ELF32.*ARM"));
  EXPECT_THAT(header_for(4, "i386-linux-gnu"), testing::ContainsRegex("ELF32.*80386"));
}

TEST_F(Pprof, NamesAContentionProfile) {
  REQUIRE_TOOLS("go");
  EXPECT_THAT(run("--- contentionz 1 ---\ncycles/second = 1000\nsampling period = 1\n900 3 @ "
                  "0x50000010\n--- Memory map: ---\n"),
              succeeds());
  EXPECT_EQ(top("go").flat.at("f"), 3U);
}

TEST_F(Pprof, AConvertedContentionProfileHasTheValuesThatPprofReads) {
  REQUIRE_TOOLS("go");
  const std::string profile =
      "--- contentionz 1 ---\ncycles/second = 2000\nsampling period = 7\n900 3 @ 0x50000010\n--- "
      "Memory map: ---\n";
  ASSERT_THAT(run(profile, kSymbols, "--to pprof -o out"), succeeds());
  const auto values = [&](const char* file) {
    return output_of("go tool pprof -raw " + quote(path_of(file)) + " | grep -A2 ^Samples");
  };
  EXPECT_THAT(values("out"), HasSubstr("21 3150000000"));
  EXPECT_EQ(values("out"), values("profile"));
}

TEST_F(Pprof, NamesASymbolizedHeapProfileForJeprof) {
  REQUIRE_TOOLS("jeprof");
  const fs::path recording = testdata("pprof/jit-jemalloc");
  EXPECT_THAT(
      run("--- symbol\nbinary=alloc\n0x10 main\n---\n--- heap\n" + read(recording / "profile.heap"),
          read(recording / "alloc.ranges")),
      succeeds());
  Top shown = top("jeprof", true);
  for (const auto& [name, bytes] : read_table(read(recording / "expected.tsv"), 2)) {
    EXPECT_EQ(shown.cumulative[name], bytes) << name;
  }
}

TEST_F(Pprof, TheStubTakesAnyNumberOfFunctions) {
  REQUIRE_TOOLS("nm");
  std::string profile = "heap profile: 1: 8 [1: 8] @ heapprofile\n";
  std::string symbols;
  for (unsigned n = 0; n < 70'000; ++n) {
    profile += fmt::format("1: 8 [1: 8] @ {:#x}\n", 0x50000001 + 16 * n);
    symbols += fmt::format("{:x} 10 f{}\n", 0x50000000 + 16 * n, n);
  }
  EXPECT_THAT(run(profile, symbols), succeeds());
  EXPECT_EQ(output_of("nm out.*.jit.so | grep -c ' T f'"), "70000\n");
}

TEST_F(Pprof, TheStubNeedsAPlace) {
  EXPECT_THAT(run(kHeap, kSymbols, "-o -"), ExitsWith(1, "--emit-elf"));
  EXPECT_THAT(run(kHeap, kSymbols, "-o - --emit-elf names.so").out,
              HasSubstr(path_of("names.so").string() + "\n"));
  EXPECT_THAT(run(kHeap, kSymbols, "--output-dir 'a b'"), ExitsWith(0, "PPROF_BINARY_PATH"));
  EXPECT_THAT(read("a b/fixed.profile"),
              testing::ContainsRegex(" 0 fixed.profile.[0-9a-f]{8}.jit.so\n$"));
}

TEST_F(Pprof, ProfileAndStubComeTogetherOrNotAtAll) {
  EXPECT_THAT(run(kHeap, kSymbols, "-o out --emit-elf missing/stub.so"),
              ExitsWith(1, "missing/stub.so"));
  EXPECT_THAT(run(kHeap, kSymbols, "-o /dev/full --emit-elf stub.so"),
              ExitsWith(1, "No space left"));
  EXPECT_EQ(output_of("ls -A"), "profile\nsymbols\n");
}

TEST_F(Pprof, ASecondRewriteInPlaceKeepsTheFirstStub) {
  REQUIRE_TOOLS("go");
  write("out", kHeap);
  output_of(
      "jitfix out --in-place -s <(echo 50000000 10 f) && jitfix out --in-place -s <(echo 50000010 "
      "10 g)");
  EXPECT_THAT(top("go", true).cumulative,
              testing::ElementsAre(testing::Pair("f", 8), testing::Pair("g", 8)));
}

TEST_F(Pprof, ProfilesNeverGetTheNamesOfEachOthersStubs) {
  REQUIRE_TOOLS("google-pprof");
  run(kHeap, "50000000 20 first\n");
  output_of("mv out kept");
  run(replace_all(kHeap, ": 8", ": 2"), "50000000 20 second\n");
  const auto kept = [&](const std::string& options) {
    return Top(output_of(top_command("google-pprof /bin/true " + options, path_of("kept"), true)))
        .flat;
  };
  EXPECT_EQ(kept(""), (Costs{{"first", 8}}));
  ASSERT_TRUE(exists("out"));
  EXPECT_EQ(kept("--base=" + quote(path_of("out")))["first"], 8U);
}

TEST_F(Pprof, ABaseSaysThatAMappedFileHoldsJitCode) {
  const std::string profile =
      std::string(kHeap) + "50000000-50001000 r-xs 00000000 08:01 5 /tmp/code (deleted)\n";
  EXPECT_THAT(run(profile, kSymbols, "--base typo=0x50000000"),
              ExitsWith(0, "--base was not used"));
  EXPECT_THAT(run(profile, kSymbols, "--base code=0x50000000").err,
              testing::AllOf(HasSubstr("100.0% of 8 bytes"), Not(HasSubstr("not used"))));
}

TEST_F(Pprof, ADamagedLegacyProfileIsAnErrorWithItsOffset) {
  EXPECT_THAT(run(cpu_profile(8, false).substr(0, 60)), ExitsWith(1, "byte 56: "));
  EXPECT_THAT(run(replace_all(kHeap, "0x50000011", "oops")), ExitsWith(1, "byte 40: line 2"));
  EXPECT_FALSE(exists("out"));
}

std::string field(std::uint32_t tag, std::uint64_t number) {
  std::string bytes;
  protozero::write_varint(std::back_inserter(bytes), tag << 3);
  protozero::write_varint(std::back_inserter(bytes), number);
  return bytes;
}

std::string field(std::uint32_t tag, const std::string& message) {
  std::string bytes = field(tag, message.size());
  bytes[0] = static_cast<char>(bytes[0] | 2);
  return bytes + message;
}

/// One location, at 0x50000004, and no mapping.
std::string proto_with(const std::string& samples) {
  std::string bytes = field(1, field(1, 1) + field(2, 2)) + samples +
                      field(4, field(1, 1) + field(3, 0x50000004) + field(98, "in a location"));
  for (const char* text : {"", "samples", "count", "timestamp_ns", "pid", "alloc.*"}) {
    bytes += field(6, text);
  }
  return bytes + field(99, "in the profile");
}

std::string sample(std::uint64_t value, const std::string& labels = "") {
  return field(2, field(1, 1) + field(2, value) + labels);
}

TEST_F(Pprof, UnknownFieldsAndExactNamesSurvive) {
  REQUIRE_TOOLS("go");
  EXPECT_THAT(run(proto_with(sample(3)), "50000000 10 a<b>::c(int)\n"), succeeds());
  EXPECT_EQ(top("go").flat, (Costs{{"a<b>::c(int)", 3}}));
  EXPECT_THAT(read("out"), testing::AllOf(HasSubstr(field(98, "in a location")),
                                          HasSubstr(field(99, "in the profile"))));
}

TEST_F(Pprof, TimeAndProcessLabelsSplitALocation) {
  REQUIRE_TOOLS("go");
  const auto label = [](unsigned key, unsigned value) {
    return field(3, field(1, key) + field(3, value));
  };
  const std::string dump =
      JitdumpBuilder().load(10, 0x50000000, 8, "early").load(20, 0x50000000, 8, "late").bytes;
  EXPECT_THAT(
      run(proto_with(sample(1, label(3, 15) + label(4, 7)) + sample(2, label(3, 25) + label(4, 7)) +
                     sample(4, label(3, 25) + label(4, 8))),
          dump),
      succeeds());
  const Top shown = top("go");
  EXPECT_EQ(shown.flat.at("early"), 1U);
  EXPECT_EQ(shown.flat.at("late"), 2U);
}

TEST_F(Pprof, ListShowsTheSource) {
  REQUIRE_TOOLS("go");
  write("a.js", "function f() {\n  hot();\n}\n");
  const std::string dump = JitdumpBuilder()
                               .lines(0x50000000, {{0x50000000, 2, path_of("a.js")}})
                               .load(1, 0x50000000, 16, "f")
                               .bytes;
  for (const std::string& profile : {proto_with(sample(2)), cpu_profile(8, false)}) {
    ASSERT_THAT(run(profile, dump), succeeds());
    ASSERT_TRUE(exists("out"));
    EXPECT_THAT(output_of("go tool pprof -sample_index=0 -list '^f$' " + quote(path_of("out"))),
                testing::ContainsRegex(" 2 +[27] +2:  hot\\(\\);"));
  }
}

TEST_F(Pprof, CostIsTheDoingOfTheInnermostAnonymousFrame) {
  const std::string lock = field(4, field(1, 2) + field(3, 0x400100) + field(4, field(1, 1))) +
                           field(5, field(1, 1) + field(2, 4));
  const std::string profile = proto_with(field(2, field(1, 2) + field(1, 1) + field(2, 9))) + lock;
  EXPECT_THAT(run(replace_all(profile, field(6, "samples"), field(6, "contentions"))),
              ExitsWith(0, "100.0% of 9 contentions"));
  EXPECT_THAT(run(profile), ExitsWith(0, "100.0% of 9 samples"));
}

TEST_F(Pprof, WarnsOfANameThatPprofWouldDrop) {
  EXPECT_THAT(run(proto_with(sample(1)) + field(7, 5), "50000000 10 allocate\n"),
              ExitsWith(0, "drop_frames"));
}

TEST_F(Pprof, ADamagedProtoIsAnErrorWithItsOffset) {
  const std::string whole = proto_with(sample(1));
  EXPECT_THAT(run(proto_with(field(2, field(1, 9) + field(2, 1)))),
              ExitsWith(1, "byte 6: there is no location with id 9"));
  EXPECT_THAT(run(whole + field(4, field(1, 2) + field(2, 5))),
              ExitsWith(1, "no mapping with id 5"));
  EXPECT_THAT(run(whole + field(5, field(1, 1) + field(2, 50))),
              ExitsWith(1, "no string with index 50"));
  EXPECT_THAT(run(whole.substr(0, 10)), ExitsWith(1, "byte 6: a length reaches beyond"));
  EXPECT_FALSE(exists("out"));
}

std::string proto_of(const Workload& workload) {
  std::string bytes = field(1, field(1, 1) + field(2, 2));
  std::map<std::uint64_t, std::uint64_t> ids;
  for (const Workload::Stack& stack : workload.stacks) {
    std::string locations;
    for (const std::uint64_t address : stack.instructions) {
      locations += field(1, ids.try_emplace(address, ids.size() + 1).first->second);
    }
    bytes += field(2, locations + field(2, stack.count));
  }
  for (const auto& [address, id] : ids) bytes += field(4, field(1, id) + field(3, address));
  return bytes + field(6, "") + field(6, "samples") + field(6, "count");
}

std::string cpu_profile_of(const Workload& workload, bool callers_less_one) {
  std::string bytes;
  for (const unsigned word : {0U, 3U, 0U, 1000U, 0U}) put(bytes, word, 8);
  for (const Workload::Stack& stack : workload.stacks) {
    put(bytes, stack.count, 8);
    put(bytes, stack.instructions.size(), 8);
    for (std::size_t depth = 0; depth < stack.instructions.size(); ++depth) {
      put(bytes, callers_less_one ? stack.instructions[depth] : stack.address(depth), 8);
    }
  }
  for (const unsigned word : {0U, 1U, 0U}) put(bytes, word, 8);
  return bytes + "00400000-00401000 r-xp 00000000 00:00 0 /bin/true\n";
}

std::string heap_profile_of(const Workload& workload) {
  std::string text = "heap profile: 1: 8 [1: 8] @ heapprofile\n";
  for (const Workload::Stack& stack : workload.stacks) {
    text += fmt::format("1: {0} [1: {0}] @", stack.count);
    for (const std::uint64_t address : stack.instructions) {
      text += fmt::format(" {:#x}", address + 1);
    }
    text += "\n";
  }
  return text + "\nMAPPED_LIBRARIES:\n00400000-00401000 r-xp 00000000 00:00 0 /bin/true\n";
}

Costs named(Costs costs) {
  std::erase_if(costs, [](const auto& row) {
    return row.second == 0 || !RE2::FullMatch(row.first, R"(f\d+( \|.*)?)");
  });
  return costs;
}

TEST_F(Pprof, AGeneratedProfileShowsTheCostsOfANaiveModel) {
  REQUIRE_TOOLS("go google-pprof");
  for (const Workload& workload : workloads()) {
    const std::string table = "--- symbol\nbinary=vm\n0x10 main\n---\n--- profile\n";
    for (const auto& [profile, viewer] : std::vector<std::pair<std::string, std::string>>{
             {proto_of(workload), "go"},
             {cpu_profile_of(workload, false), "go"},
             {heap_profile_of(workload), "go"},
             {table + cpu_profile_of(workload, true), "google-pprof"}}) {
      SCOPED_TRACE(excerpt(profile));
      rewrite_and_check(workload, profile);
      const Top shown = top(viewer, profile.starts_with("heap"));
      EXPECT_EQ(named(shown.flat), workload.flat());
      EXPECT_EQ(named(shown.cumulative), workload.cumulative());
      EXPECT_EQ(total(shown.flat), workload.total());
    }
  }
}

}  // namespace
}  // namespace jitfix::test
