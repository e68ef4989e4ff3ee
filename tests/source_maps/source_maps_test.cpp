#include "live/recording.h"
#include "source_maps/script_text.h"
#include "source_maps/source_map.h"
#include "support/error.h"

namespace jitfix::test {
namespace {

using source_maps::parse_source_map;
using testing::ContainsRegex;

/// Where a map puts a generated position. All count from 0.
std::string original_of(const source_maps::SourceMap& map, std::uint32_t line,
                        std::uint32_t column) {
  const source_maps::Segment* segment = map.segment_at({line, column});
  if (segment == nullptr) return "none";
  return fmt::format("{}:{}:{}", map.sources[segment->source], segment->original.line,
                     segment->original.column);
}

TEST(SourceMap, ASegmentEndsAtTheNextOneOrWithItsLine) {
  // A is 0, C is 1, D is -1, I is 4 and gB is 16.
  const auto map = parse_source_map(
      R"({"version":3,"sourceRoot":"src","sources":["a.ts",null],"mappings":"CAgBI,I,IADA;;ACAA"})");
  EXPECT_EQ(original_of(map, 0, 0), "none");
  EXPECT_EQ(original_of(map, 0, 4), "src/a.ts:16:4");
  EXPECT_EQ(original_of(map, 0, 5), "none");
  EXPECT_EQ(original_of(map, 0, 900), "src/a.ts:15:4");
  EXPECT_EQ(original_of(map, 1, 9), "none");
  EXPECT_EQ(original_of(map, 2, 0), "none");
}

TEST(SourceMap, ASectionsColumnAppliesToItsFirstLineOnly) {
  const auto map = parse_source_map(R"()]}'
      {"version":3,"sections":[
      {"offset":{"line":0,"column":0},"map":{"sources":["a.ts"],"mappings":"AAAA"}},
      {"offset":{"line":0,"column":9},"map":{"sources":["b.ts"],"mappings":"CACA;AACA"}}]})");
  EXPECT_EQ(original_of(map, 0, 8), "a.ts:0:0");
  EXPECT_EQ(original_of(map, 0, 9), "none");
  EXPECT_EQ(original_of(map, 0, 10), "b.ts:1:0");
  EXPECT_EQ(original_of(map, 1, 0), "b.ts:2:0");
}

TEST(SourceMap, DamagedMappingsAreRefused) {
  for (const char* mappings :
       {"AAAg", "AA", "AAAAAA", "ACAA", "AADA", "AAAAA", "AA!A", "ggggggggA"}) {
    EXPECT_THROW(parse_source_map(
                     fmt::format(R"({{"version":3,"sources":["a"],"mappings":"{}"}})", mappings)),
                 Error)
        << mappings;
  }
}

TEST(SourceMap, AConstructorBelongsToTheClassThatIsStillOpen) {
  const std::string text = "class a{static f(){class a{}}constructor(){}}";
  const auto parameters = static_cast<std::uint32_t>(text.rfind('('));
  EXPECT_EQ(source_maps::ScriptText(text).find_declaration("a", {0, parameters}),
            (source_maps::Position{0, 6}));
}

/// The sample program was compiled by tsc, by esbuild, and by terser with an inline map.
class SourceMaps : public Record {
 protected:
  SourceMaps() {
    enter("source-maps");
    write("stacks", "0x7f0000001000 1\n");
  }

  /// A perf map with esbuild's `checksumRows`, as V8 would list it for a script in `folder`.
  std::string list_function(const std::string& folder) const {
    std::string name = fmt::format("JS:*n {}/esbuild/app.js:1:11", folder);
    write("map", "7f0000001000 10 " + name + "\n");
    return name + " 1\n";
  }

  std::string here() const { return fs::canonical(path_of("")); }
  std::string original() const {
    return "JS:*checksumRows " + here() + "/src/checksum.ts:3:17 1\n";
  }
  Result name(const std::string& options = "") const {
    return jitfix("stacks -s map -o - --source-maps " + options);
  }
};

TEST_F(SourceMaps, AreSuggestedAndNotUsedUnasked) {
  const std::string generated = list_function(here());
  const Result plain = jitfix("stacks -s map -o -");
  EXPECT_THAT(plain, ExitsWith(0, "app.js has a source map; --source-maps"));
  EXPECT_EQ(plain.out, generated);
  EXPECT_EQ(name("--strict").out, original());
  EXPECT_EQ(name("--stable-names").out, "JS:checksumRows src/checksum.ts 1\n");
}

TEST_F(SourceMaps, AnUnusableMapLeavesTheGeneratedName) {
  const std::string generated = list_function(here());
  for (const auto& [damage, message] : std::map<std::string, std::string>{
           {"rm app.js.map", "app.js.map' is not a file on this machine"},
           {"truncate -s 900 app.js.map", "is not a source map"},
           {"truncate -s 257M app.js.map", "larger than the limit of 256 MiB"},
           {"touch -d '1 minute ago' app.js.map", "older than the script"},
           {"cp ../tsc/matrix.js.map app.js.map", "made for another version"},
           {"sed -i '1i // A banner.' app.js", "has changed since it ran"},
           {"sed -i 's|URL=|&https://example.invalid/|' app.js",
            "is not a file on this machine"}}) {
    enter("source-maps");
    output_of("cd esbuild && " + damage);
    const Result result = name();
    EXPECT_THAT(result, ExitsWith(0, message));
    EXPECT_EQ(result.out, generated) << damage;
  }
}

TEST_F(SourceMaps, AScriptWithALineOffsetKeepsItsNames) {
  REQUIRE_TOOLS("node");
  write("run.js", R"(global.exports = {};
    require('vm').runInThisContext(require('fs').readFileSync('tsc/matrix.js', 'utf8'),
                                   {filename: __dirname + '/tsc/matrix.js', lineOffset: 1});
    global.exports.countPrimes(9))");
  output_of(
      "node --log-code --interpreted-frames-native-stack --no-logfile-per-isolate --logfile=map "
      "run.js;"
      "grep -a '^code-creation.*,countPrimes ' map | head -1 | cut -d, -f5 | sed 's/$/ 1/' "
      ">stacks");
  const Result result = name();
  EXPECT_THAT(result, ExitsWith(0, "ran with a line offset"));
  EXPECT_THAT(result.out, ContainsRegex("countPrimes .*/tsc/matrix.js:"));
}

TEST_F(SourceMaps, WebpacksUrlsBecomePaths) {
  list_function(here());
  output_of(
      R"(sed -i 's|"[./]*src/checksum.ts"|"webpack://app/./src/checksum.ts?13"|' esbuild/app.js.map)");
  EXPECT_EQ(name().out, "JS:*checksumRows src/checksum.ts:3:17 1\n");
  EXPECT_EQ(name("--path-map webpack://app=.").out, original());
}

TEST_F(SourceMaps, OnlyThoseOfScriptsWithCostAreRead) {
  list_function(here());
  write("map", read("map") + "7f0000002000 10 JS:*idle " + here() + "/tsc/matrix.js:1:1\n");
  write("tsc/matrix.js.map", "damaged");
  EXPECT_EQ(name("--strict").out, original());
}

TEST_F(SourceMaps, APathMapFindsScriptsThatRanElsewhere) {
  for (const std::string folder : {"/build/app", "https://example.invalid/static"}) {
    list_function(folder);
    EXPECT_THAT(name(), ExitsWith(0, "--path-map FROM=TO"));
    EXPECT_EQ(name("--strict --path-map " + folder + "=.").out, original());
  }
}

TEST_F(SourceMaps, PerfShowsTheOriginalsOfEachCompiler) {
  REQUIRE_PERF();
  REQUIRE_TOOLS("node");
  for (const std::string script : {"tsc/main.js", "esbuild/app.js", "terser/app.js"}) {
    record("node --no-turbo-inlining " + script + " 1500", "--tool perf --source-maps");
    const std::string rows =
        output_of("perf report -i out --stdio --no-children -g none --sort sym");
    for (const char* function :
         {"checksumRows .*/src/checksum.ts:3:", "multiplyBy .*/src/matrix.ts:7:",
          "countPrimes .*/src/matrix.ts:18:"}) {
      EXPECT_THAT(split(rows), testing::Contains(ContainsRegex(function))) << script;
    }
  }
}

/// Recording Node under Callgrind takes long, so this gives cost to the code of a run's log.
TEST_F(SourceMaps, CallgrindAnnotateShowsCostBesideTypeScript) {
  REQUIRE_TOOLS("node callgrind_annotate");
  output_of(
      "node --log-code --no-logfile-per-isolate --logfile=log --single-threaded esbuild/app.js "
      "300");
  const auto code =
      split(output_of("grep -a '^code-creation.*,n .*app.js.*\\*.\\?$' log | tail -1"), ',');
  std::string profile = fmt::format(
      "positions: instr line\nevents: Ir\nob=???\nfl=???\nfn=0x{:016x}\n", *parse_hex(code.at(4)));
  for (std::uint64_t offset = 0; offset < std::stoul(code.at(5)); ++offset) {
    profile += fmt::format("{:#x} 0 1\n", *parse_hex(code.at(4)) + offset);
  }
  write("callgrind.out", profile);
  fix("callgrind.out -s log --source-maps --reuse last");
  const auto lines = split(output_of("callgrind_annotate --auto=yes out"));
  EXPECT_THAT(lines, testing::Contains(
                         ContainsRegex("^ *[1-9].*%\\) +sum = \\(sum \\* 31 \\+ row\\.text")));
  EXPECT_THAT(lines, testing::Contains(ContainsRegex("^ *\\. +export interface Row")));
}

}  // namespace
}  // namespace jitfix::test
