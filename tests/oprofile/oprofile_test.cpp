#include <fmt/format.h>
#include <re2/re2.h>

#include "support/sandbox.h"
#include "support/text.h"
#include "support/workload.h"

namespace jitfix::test {
namespace {

/// The nodes of a sample file, reached the way OProfile does it: through the hash chains.
std::vector<std::pair<std::uint64_t, std::uint64_t>> nodes_of(const std::string& file) {
  const std::size_t capacity = get(file, 72, 4);
  EXPECT_EQ(file.size(), 104 + 20 * capacity);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> nodes;
  for (std::size_t bucket = 0; bucket < capacity; ++bucket) {
    for (auto node = get(file, 104 + 16 * capacity + 4 * bucket, 4); node != 0;
         node = get(file, 116 + 16 * node, 4)) {
      const std::uint64_t key = get(file, 104 + 16 * node, 8);
      const auto folded = static_cast<std::uint32_t>(key ^ key >> 32);
      EXPECT_EQ((folded ^ folded >> 8) % capacity, bucket);
      nodes.emplace_back(key, get(file, 112 + 16 * node, 4));
    }
  }
  EXPECT_EQ(nodes.size() + 1, get(file, 76, 4));
  return nodes;
}

class OProfile : public Sandbox {
 protected:
  /// Samples by function, or else by `[image]`; arcs by caller and callee, with a tab between.
  struct Decoded {
    Costs flat;
    Costs arcs;
  };

  void unpack(const fs::path& recording) const {
    output_of("tar -xzf " + quote(recording / "session.tar.gz"));
  }

  fs::path stub_of(const fs::path& session) const {
    const std::vector<fs::path> stubs = files_in(path_of(session), "jit-*.elf");
    return stubs.empty() ? "none" : stubs.front().filename();
  }

  Decoded decode(const fs::path& session) const {
    const fs::path stub = stub_of(session);
    const auto symbols = stub_symbols(session / stub);
    const auto name = [&](const fs::path& image, std::uint64_t key) {
      if (image.filename() != stub) return "[" + image.filename().string() + "]";
      return std::prev(symbols.upper_bound(key))->second;
    };
    Decoded decoded;
    for (const auto& entry : fs::recursive_directory_iterator(path_of(session))) {
      if (!entry.path().filename().native().starts_with("CPU_CLK")) continue;
      const std::string images = entry.path().parent_path();
      const std::size_t call_graph = images.find("/{cg}");
      for (const auto& [key, count] : nodes_of(read(entry.path()))) {
        if (call_graph == std::string::npos) {
          decoded.flat[name(images, key)] += count;
        } else {
          decoded.arcs[name(images.substr(0, call_graph), key >> 32) + "\t" +
                       name(images, key & 0xffffffff)] += count;
        }
      }
    }
    return decoded;
  }

  static Costs named(Costs costs) {
    std::erase_if(costs, [](const auto& row) {
      return row.first.starts_with('[') &&
             (!contains(row.first, "\t") || contains(row.first, "\t["));
    });
    return costs;
  }

  /// The rows of a text report that are in `image`, summed over the first `columns`.
  static Costs rows_of(const std::string& report, const std::string& image, std::size_t first,
                       std::size_t columns) {
    Costs costs;
    for (const std::string& line : split(report)) {
      const std::size_t at = line.find(" " + image + " ");
      if (at == std::string::npos) continue;
      for (std::size_t column = 0; column < columns; ++column) {
        costs[std::string(trim(line.substr(at + image.size() + 1)))] +=
            std::stoull(split_words(line).at(first + 2 * column));
      }
    }
    return costs;
  }

 private:
  /// By file offset, as binutils read them.
  std::map<std::uint64_t, std::string> stub_symbols(const fs::path& stub) const {
    std::map<std::uint64_t, std::string> symbols;
    if (!exists(stub)) return symbols;
    const RE2 section(R"( *\[ *(\d+)\] \S+ +NOBITS +(\w+) (\w+) .*)");
    const RE2 symbol(R"( *\d+: (\w+) +\w+ FUNC +GLOBAL DEFAULT +(\d+) (.*))", RE2::Latin1);
    std::map<int, std::uint64_t> shifts;
    for (const std::string& line : split(output_of("LC_ALL=C readelf -WSs " + quote(stub)))) {
      int index = 0;
      std::uint64_t address = 0;
      std::uint64_t offset = 0;
      std::string name;
      if (RE2::FullMatch(line, section, &index, RE2::Hex(&address), RE2::Hex(&offset))) {
        shifts[index] = offset - address;
      }
      if (RE2::FullMatch(line, symbol, RE2::Hex(&address), &index, &name)) {
        symbols[address + shifts.at(index)] = name;
      }
    }
    return symbols;
  }
};

class OProfileRecording : public OProfile, public testing::WithParamInterface<fs::path> {
 protected:
  static fs::path symbols() { return files_in(GetParam(), "*.@(map|ranges)").at(0); }
  Costs expected() const { return read_table(read(GetParam() / "expected.tsv")); }
};

TEST_P(OProfileRecording, TheSessionMatchesItsTables) {
  unpack(GetParam());
  ASSERT_THAT(jitfix("oprofile_data/ --strict -s " + quote(symbols())), succeeds());
  const Decoded before = decode("oprofile_data");
  const Decoded after = decode("fixed.oprofile_data");
  EXPECT_EQ(named(after.flat), expected());
  EXPECT_EQ(total(after.flat), total(before.flat));
  EXPECT_EQ(total(after.arcs), total(before.arcs));

  Costs arcs;
  for (const fs::path& table : files_in(GetParam(), "expected-arcs.tsv")) {
    for (const std::string& line : split(read(table))) {
      arcs[line.substr(0, line.rfind('\t'))] = std::stoull(line.substr(line.rfind('\t')));
    }
  }
  EXPECT_EQ(named(after.arcs), arcs);
  output_of("jitfix fixed.oprofile_data -o again -s " + quote(symbols()) +
            " && diff -r again fixed.oprofile_data");
}

TEST_P(OProfileRecording, OpreportShowsItsTable) {
  if (!missing("opreport").empty()) {
    GTEST_SKIP() << "opreport is not installed; Debian 12 has no package";
  }
  unpack(GetParam());
  output_of("jitfix oprofile_data -s " + quote(symbols()));
  const std::string report =
      output_of("opreport -l -m tid event:CPU_CLK_UNHALTED --session-dir=$PWD/fixed.oprofile_data");
  EXPECT_EQ(rows_of(report, stub_of("fixed.oprofile_data"), 0, 1), expected());
}

TEST_P(OProfileRecording, ReportsGiveTheSameCounts) {
  REQUIRE_TOOLS("xmllint");
  for (const fs::path& report : files_in(GetParam(), "opreport-?-d*")) {
    SCOPED_TRACE(report);
    const Result result = rewrite_and_check(report, symbols());
    // These reports lack samples that opreport left out, or have names already.
    if (contains(result.err, "--root") || contains(read(report), ".jo")) continue;
    if (report.extension() == ".txt") {
      EXPECT_EQ(rows_of(read("out"), "[jit]", 1, contains(report.native(), "threads.txt") ? 4 : 1),
                expected());
      continue;
    }
    for (const auto& [name, count] : expected()) {
      const std::string id = fmt::format("//symboldata[@name=\"{}\"]/@id", name);
      for (const char* counts : {"//module/symbol[@idref={}]", "//symboldetails[@id={}]/*"}) {
        const std::string query =
            "sum(" + fmt::format(fmt::runtime(counts), id) + "/count[not(@class=\"c1\")])";
        EXPECT_EQ(output_of("xmllint out --xpath " + shell_word(query)), fmt::format("{}\n", count))
            << query;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, OProfileRecording, testing::ValuesIn(recordings("oprofile")),
                         recording_name);

TEST_F(OProfile, TheLoaderKeepsItsOwnSamples) {
  const fs::path recording = testdata("oprofile/ldso-hole");
  unpack(recording);
  for (const std::string& option :
       {"--maps " + quote(recording / "maps.txt"), std::string("--base ld-2.17.so=0x7f8989e00000"),
        std::string()}) {
    const Result result =
        jitfix("oprofile_data -o out -s " + quote(recording / "jit.ranges") + " " + option);
    EXPECT_EQ(contains(result.err, "inferred the load address 0x7f8989e00000"), option.empty());
    EXPECT_EQ(decode("out").flat.at("[ld-2.17.so]"), 28U) << option;
  }
}

TEST_F(OProfile, AChanceFitMovesNothing) {
  unpack(testdata("oprofile/ldso-hole"));
  // Another run of the same JIT; then ranges that also name this run's anonymous samples, but fit
  // the strays at two addresses, at any address, or only the loader's own code.
  const std::string anonymous = "0x7f898a123010 0x7f898a123023 x\n";
  for (const std::string& ranges :
       {read(testdata("oprofile/mmap/jit.ranges")),
        anonymous + "0x7f8989e9b010 0x7f8989e9b04d a\n0x7f8989e9d010 0x7f8989e9d04d b\n",
        anonymous + "0x7f8989e9b000 0x7f8989e9c000 page\n",
        anonymous + "0x7f0000001000 0x7f000001a000 loader\n"}) {
    write("ranges", ranges);
    EXPECT_THAT(jitfix("oprofile_data -o out -s ranges"),
                ExitsWith(0, "--base ld-2.17.so=ADDRESS"));
    EXPECT_EQ(decode("out").flat.at("[ld-2.17.so]"), 1672U) << ranges;
  }
}

TEST_F(OProfile, AnAgentDumpIsEnoughAndIsFoundByItself) {
  const fs::path recording = testdata("oprofile/pages-agent");
  unpack(recording);
  write("12088.dump", read(recording / "12088.dump"));
  EXPECT_THAT(jitfix("oprofile_data -o out"), ExitsWith(0, "12088.dump (opagent)"));
  EXPECT_EQ(named(decode("out").flat), read_table(read(recording / "expected.tsv")));
}

TEST_F(OProfile, NamesFromAJoFileOutlastIt) {
  unpack(testdata("oprofile/pages-agent"));
  output_of(
      "cd \"$(find oprofile_data -name '{anon:anon}')\" && cp -r . '../{anon:[heap]}' && rm -r "
      "../*heap*/*.0x*");
  EXPECT_THAT(jitfix("oprofile_data -o out -s <(echo 7fd7a1335000 f renamed)"),
              ExitsWith(0, "100.0% of 79 samples"));
  const Costs flat = decode("out").flat;
  EXPECT_EQ(flat.at("renamed"), 79U);
  EXPECT_EQ(flat.at("page_fn_4"), 370U);
  EXPECT_EQ(output_of("find out -name '*.jo' | sed 's|/{root}.*/{dep}||' | LC_ALL=C sort"),
            "out/replaced/{anon:[heap]}/12088.jo\nout/replaced/{anon:anon}/12088.jo\n");
}

TEST_F(OProfile, AnArchiveKeepsItsStubInside) {
  unpack(testdata("oprofile/mmap"));
  output_of(
      "mkdir -p archive/var/lib && mv oprofile_data archive/var/lib/oprofile && jitfix archive -o "
      "out -s " +
      quote(testdata("oprofile/mmap/jit.ranges")));
  EXPECT_TRUE(
      exists("out/var/lib/oprofile/samples/current/{root}/opt/sample/op/jit/{dep}/{root}/var/lib/"
             "oprofile" /
             stub_of("out/var/lib/oprofile")));
  EXPECT_EQ(decode("out/var/lib/oprofile").flat.at("leaf"),
            read_table(read(testdata("oprofile/mmap/expected.tsv"))).at("leaf"));
}

TEST_F(OProfile, RefusesDamageAndLeavesNothing) {
  const std::string file = "\"$(find oprofile_data -path '*anon*' -name 'CPU*' | head -n 1)\"";
  for (const auto& [damage, message] : std::vector<std::pair<std::string, std::string>>{
           {"truncate -s 200 " + file, "all.all.all: byte 72"},
           {"printf '\\22' | dd conv=notrunc bs=1 seek=4 of=" + file, "version 0x12"},
           {"sed -i 's/little_endian 1/little_endian 0/' oprofile_data/abi", "foreign ABI"}}) {
    unpack(testdata("oprofile/mmap"));
    output_of(damage);
    EXPECT_THAT(jitfix("oprofile_data -s " + quote(testdata("oprofile/mmap/jit.ranges"))),
                ExitsWith(1, message));
    EXPECT_EQ(output_of("ls -A"), "oprofile_data\n");
  }
}

TEST_F(OProfile, NeverWritesThroughALinkOrOverOtherData) {
  unpack(testdata("oprofile/mmap"));
  const std::string command = "oprofile_data -s " + quote(testdata("oprofile/mmap/jit.ranges"));
  output_of("jitfix " + command + " -o first");
  fs::create_symlink(path_of("outside/stub"), path_of("oprofile_data") / stub_of("first"));
  output_of(
      "mkdir outside && ln -s $PWD/outside "
      "'oprofile_data/samples/current/{root}/opt/sample/op/jit/{dep}/{root}'/$(echo $PWD | cut -d/ "
      "-f2)");
  EXPECT_THAT(jitfix(command), ExitsWith(1, "File exists"));
  EXPECT_EQ(output_of("ls -A outside"), "");
  write("precious/file", "");
  EXPECT_THAT(jitfix(command + " -o precious"), ExitsWith(1, "not replaced"));
  write("recording/samples/current/file", "");
  EXPECT_THAT(jitfix(command + " -o recording"), ExitsWith(1, "not replaced"));
  EXPECT_THAT(jitfix(command + " --report oprofile_data/abi"), ExitsWith(2, "cannot lie inside"));
  EXPECT_THAT(jitfix(command + " -o oprofile_data/inside"), ExitsWith(1, "inside the input"));
  output_of("cp -a oprofile_data saved && mv saved oprofile_data");
  EXPECT_THAT(jitfix("oprofile_data/saved -o oprofile_data"),
              ExitsWith(2, "would replace an input"));
}

TEST_F(OProfile, InPlaceKeepsThePermissionsInside) {
  unpack(testdata("oprofile/mmap"));
  output_of("chmod -R go= oprofile_data && jitfix --in-place oprofile_data -s " +
            quote(testdata("oprofile/mmap/jit.ranges")));
  EXPECT_EQ(output_of("stat -c %a oprofile_data/samples/current"), "700\n");
}

TEST_F(OProfile, ATextReportIsRegroupedAndSorted) {
  const std::string head =
      "vma      samples  cum. samples  %        cum. %     image name               symbol name\n";
  const std::string label = "anon (tgid:7 range:0x1000-0x1fff)";
  EXPECT_EQ(
      rewrite(
          head + "00000000 6        6             75.0000  75.0000    " + label + " " + label +
              "\n" +
              "  00000001 5        5             83.3333  83.3333\n  00000020 1        6           "
              "  16.6667  100.000\n"
              "00000400 2        8             25.0000  100.000    vm                       main\n",
          "1000 10 f\n"),
      head +
          "00001000 5        5             62.5000  62.5000    [jit]                    f\n"
          "  00001001 5        5             100.000  100.000\n"
          "00000400 2        7             25.0000  87.5000    vm                       main\n"
          "00000000 1        8             12.5000  100.000    " +
          label + " " + label + "\n" + "  00000020 1        1             100.000  100.000\n");
}

TEST_F(OProfile, ReportsWithoutAddressesAreRefusedWithTheRightCommand) {
  const fs::path recording = testdata("oprofile/mmap");
  for (const fs::path& report : files_in(recording, "opreport!(*-d*)")) {
    EXPECT_THAT(jitfix(quote(report) + " -o out -s " + quote(recording / "jit.ranges")),
                ExitsWith(1, report.extension() == ".xml" ? "opreport -X -d" : "opreport -l -d"));
  }
}

constexpr std::string_view kCacheLabel = "anon (tgid:7 range:0x50000000-0x50000fff)";

/// Without hash chains, which only operf needs.
std::string sample_file_of(const std::map<std::uint64_t, std::uint64_t>& counts) {
  constexpr std::size_t kCapacity = 512;
  std::string file = "DAE\n\x13";
  file.resize(72);
  put(file, kCapacity, 4);
  put(file, counts.size() + 1, 4);
  file.resize(104 + 16);
  for (const auto& [key, count] : counts) {
    put(file, key, 8);
    put(file, count, 8);
  }
  file.resize(104 + 20 * kCapacity);
  return file;
}

TEST_F(OProfile, AGeneratedSessionGetsTheCostsOfANaiveModel) {
  const std::string cache = "{anon:anon}/7.0x50000000.0x50000fff/";
  const std::string image = "session/samples/current/{root}/vm/{dep}/" + cache;
  const std::string spec = "CPU_CLK_UNHALTED.1000.0.all.all.all";
  for (const Workload& workload : workloads()) {
    const auto name_at = [&](std::uint64_t address) {
      const auto symbol = workload.symbol_at(address);
      return symbol ? symbol->name : "[7.0x50000000.0x50000fff]";
    };
    std::map<std::uint64_t, std::uint64_t> arcs;
    Costs expected_arcs;
    for (const Workload::Stack& stack : workload.stacks) {
      if (stack.instructions.size() < 2) continue;
      arcs[(stack.address(1) - Workload::kCache) << 32 | (stack.address(0) - Workload::kCache)] +=
          stack.count;
      expected_arcs[name_at(stack.instructions[1]) + "\t" + name_at(stack.instructions[0])] +=
          stack.count;
    }
    write(image + spec, sample_file_of(workload.leaves()));
    write(fs::path(image) / "{cg}" / cache / spec, sample_file_of(arcs));
    write("symbols", workload.range_file());
    output_of("jitfix session -s symbols -o out " + workload.options());

    const Decoded after = decode("out");
    EXPECT_EQ(named(after.flat), workload.flat());
    EXPECT_EQ(total(after.flat), workload.total());
    EXPECT_EQ(after.arcs, expected_arcs);
    output_of("jitfix out -s symbols --reuse last -o again && diff -r out again");
    output_of(
        "jitfix session -s <(echo 1000 10 f) -o untouched && diff -r session untouched && rm -r "
        "untouched");
  }
}

TEST_F(OProfile, AGeneratedTextReportGetsTheCostsOfANaiveModel) {
  for (const Workload& workload : workloads()) {
    std::string report = fmt::format(
        "vma      samples  %        image name               symbol name\n"
        "00000000 {0:<8} 100.000  {1} {1}\n",
        workload.total(), kCacheLabel);
    for (const auto& [offset, count] : workload.leaves()) {
      report += fmt::format("  {:08x} {:<8} 0.1000\n", offset, count);
    }
    const std::string result = rewrite_and_check(workload, report);
    EXPECT_EQ(rows_of(result, "[jit]", 1, 1), workload.flat());
    EXPECT_EQ(total(rows_of(result, std::string(kCacheLabel), 1, 1)),
              workload.total() - total(workload.flat()));
  }
}

TEST_F(OProfile, AGeneratedXmlReportGetsTheCostsOfANaiveModel) {
  REQUIRE_TOOLS("xmllint");
  const Workload workload(1, true);
  std::string details;
  std::size_t rows = 0;
  for (const auto& [offset, count] : workload.leaves()) {
    details += fmt::format(
        "<detaildata id='{}' vmaoffset='{:08x}'><count class=''>{}</count></detaildata>\n", rows++,
        offset, count);
  }
  rewrite_and_check(
      workload,
      fmt::format("<?xml version='1.0' ?>\n<profile schemaversion='3.1'><options details='true'/>"
                  "<binary name='vm'>{0}<module name='{1}'>{0}"
                  "<symbol idref='0' detaillo='0' detailhi='{2}'>{0}</symbol></module></binary>"
                  "<symboltable><symboldata id='0' name='{1}' startingaddr='0'/></symboltable>"
                  "<detailtable><symboldetails id='0'>{3}</symboldetails></detailtable></profile>",
                  fmt::format("<count>{}</count>", workload.total()), kCacheLabel, rows - 1,
                  details));
  const auto sum_of = [&](const std::string& counts) {
    return std::stoull(output_of("xmllint out --xpath " + shell_word("sum(" + counts + ")")));
  };
  for (const auto& [name, count] : workload.flat()) {
    EXPECT_EQ(sum_of(fmt::format("//symbol[@idref=//symboldata[@name='{}']/@id]/count", name)),
              count);
  }
  EXPECT_EQ(sum_of("//symbol/count"), workload.total());
  EXPECT_EQ(sum_of("//detaildata/count"), workload.total());
}

}  // namespace
}  // namespace jitfix::test
