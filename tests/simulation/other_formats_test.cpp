// The promise that whatever may be wrong is declared, for every format. Each function's samples
// are a profile of their own, so every other name in it is a wrong one.

#include <protozero/pbf_writer.hpp>

#include "simulation/symbol_files.h"
#include "support/case.h"

namespace jitfix::test {
namespace {

using simulation::Event;
using simulation::kCache;
using simulation::SymbolKind;

struct Sample {
  std::uint32_t process = 0;
  std::uint64_t time = 0;
  std::uint64_t entry = 0;
  std::uint64_t address = 0;
};
using Samples = std::vector<Sample>;

std::string each(const Samples& samples, const std::string& pattern) {
  std::string text;
  for (const Sample& one : samples) {
    text += fmt::format(
        fmt::runtime(pattern), fmt::arg("pid", one.process),
        fmt::arg("time", fmt::format("{}.{:09}", one.time / kSecond, one.time % kSecond)),
        fmt::arg("entry", one.entry), fmt::arg("at", one.address),
        fmt::arg("after", one.address + 1), fmt::arg("key", one.address - kCache),
        fmt::arg("n", &one - samples.data()));
  }
  return text;
}

std::string proto_of(const Samples& samples) {
  std::string bytes;
  protozero::pbf_writer profile(bytes);
  profile.add_string(1, "\x08\x01\x10\x01");
  for (std::uint64_t id = 1; const Sample& one : samples) {
    {
      protozero::pbf_writer sample(profile, 2);
      sample.add_uint64(1, id);
      sample.add_uint64(2, 1);
      for (const auto& [key, value] :
           {std::pair<std::uint64_t, std::uint64_t>{2, one.process}, {3, one.time}}) {
        protozero::pbf_writer label(sample, 3);
        label.add_uint64(1, key);
        label.add_uint64(3, value);
      }
    }
    protozero::pbf_writer location(profile, 4);
    location.add_uint64(1, id++);
    location.add_uint64(3, one.address);
  }
  for (const char* text : {"", "samples", "pid", "timestamp_ns"}) profile.add_string(6, text);
  return bytes;
}

std::string sample_file_of(std::uint64_t key) {
  std::string bytes = "DAE\n\x13";
  bytes.resize(72);
  put(bytes, std::uint64_t{2} << 32 | 2, 8);
  bytes.resize(120);
  for (const std::uint64_t word : {key, std::uint64_t{1}, std::uint64_t{0}}) put(bytes, word, 8);
  return bytes;
}

/// A profile of each format that has addresses, but for OProfile's directories.
std::map<std::string, std::string> profiles_of(const Samples& samples, const std::string& forks) {
  const std::string perf =
      each(samples,
           "vm {pid}/{pid} {time}: 1 cpu-clock:     {at:12x} [unknown] (/tmp/perf-5000000.map)\n");
  const std::string heap =
      "heap profile: 1: 1 [1: 1] @ heapprofile\n" + each(samples, "1: 1 [1: 1] @ {after:#x}\n");
  const std::string label = "anon (tgid:{pid} range:0x7f0050000000-0x7f0050000fff)";
  return {
      {"perf", perf},
      {"perf-forks", forks + perf},
      {"pprof", proto_of(samples)},
      {"folded", each(samples, "vm;{at:#x} 1\n")},
      {"callgrind",
       "# callgrind format\n" +
           each(samples, "pid: {pid}\npositions: instr\nevents: Ir\nfn={entry:#x}\n{at:#x} 1\n")},
      {"callgrind-entries",
       "# callgrind format\n" + each(samples, "pid: {pid}\nevents: Ir\nfn={entry:#x}\n0 1\n")},
      {"heap", heap + "MAPPED_LIBRARIES:\n"},
      {"symbolized", "--- symbol\nbinary=vm\n---\n" + heap},
      {"log", each(samples, "=={pid}==    at {at:#x}: ???\n")},
      {"xml", "<valgrindoutput>" + each(samples, "<stack><frame><ip>{at:#x}</ip></frame></stack>") +
                  "</valgrindoutput>\n"},
      {"massif",
       "desc: x\ncmd: vm\ntime_unit: i\nsnapshot=0\n" + each(samples, "n0: 1 {at:#x}: ???\n")},
      {"dhat", R"({"dhatFileVersion":2,"pps":[)" + each(samples, R"({{"tb":1,"fs":[{n}]}},)") +
                   R"({}],"ftbl":[)" + each(samples, R"("{at:#x}: ???",)") + R"(""]})"},
      {"opreport",
       "vma      samples  %        image name               symbol name\n" +
           each(samples, "00000000 1 1.0 " + label + " " + label + "\n  {key:08x} 1 100.000\n")},
      {"opreport-xml",
       "<profile schemaversion='3.1'><binary name='vm'>" +
           each(samples, "<module name='" + label +
                             "'><count>1</count><symbol idref='{n}' detaillo='0' "
                             "detailhi='0'><count>1</count></symbol></module>") +
           "</binary><symboltable>" + each(samples, "<symboldata id='{n}' name='" + label + "'/>") +
           "</symboltable><detailtable>" +
           each(samples,
                "<symboldetails id='{n}'><detaildata id='0' "
                "vmaoffset='{key:x}'><count>1</count></detaildata></symboldetails>") +
           "</detailtable></profile>"},
  };
}

class SimulatedJit : public Case, public testing::WithParamInterface<unsigned> {
 protected:
  SimulatedJit() {
    for (const Event& event : world_.events) {
      if (event.kind != Event::Kind::kSample) continue;
      const simulation::Hit& leaf = event.stack.front();
      samples_[leaf.truth.front().function].push_back(
          {world_.process_of(event), event.time, leaf.entry, leaf.address});
    }
  }

  void write_profiles(std::int64_t skew) const {
    const auto skewed = [&](std::uint64_t time) { return time + static_cast<std::uint64_t>(skew); };
    std::string forks;
    for (const Event& event : world_.events) {
      if (event.kind != Event::Kind::kFork) continue;
      const std::uint32_t parent = world_.lives[*world_.lives[event.life].parent].process;
      forks +=
          each({{parent, skewed(event.time)}},
               fmt::format("vm {{pid}}/{{pid}} {{time}}: PERF_RECORD_FORK({0}:{0}):({1}:{1})\n",
                           world_.process_of(event), parent));
    }
    for (auto [function, samples] : samples_) {
      for (Sample& sample : samples) sample.time = skewed(sample.time);
      const auto profiles = profiles_of(samples, forks);
      for (const auto& [format, text] : profiles) {
        write(fs::path("profiles") / format / function, text);
      }
      if (skew == 0) {
        write("profiles/verified/" + function,
              "# clockid: monotonic (1)\n" + profiles.at("perf-forks"));
      }
      for (const Sample& one : samples) {
        write(fmt::format("profiles/oprofile/{}/samples/current/{{root}}/vm/{{dep}}/{{anon:anon}}/"
                          "{}.0x7f0050000000.0x7f0050000fff/E.1.0.all.all.{}",
                          function, one.process, &one - samples.data()),
              sample_file_of(one.address - kCache));
      }
    }
  }

  void write_symbols() const {
    for (const auto& [name, dump] : symbol_files_of(world_, SymbolKind::kDump)) {
      write("dumps/" + name, dump);
      // In the middle of a record, after the first load.
      std::size_t cut = 40;
      for (bool has_load = false; !has_load || cut < dump.size() / 2;
           cut += get(dump, cut + 4, 4)) {
        has_load = has_load || get(dump, cut, 4) == 0;
      }
      write("cut/" + name, dump.substr(0, cut + 20));
    }
    for (const auto& [name, map] : symbol_files_of(world_, SymbolKind::kPerfMap)) {
      write("maps/" + name, map);
    }
  }

  /// Returns the reports of the recordings on a verified clock.
  std::vector<nlohmann::json> check(const std::string& symbols) const {
    EXPECT_THAT(jitfix("profiles/*/* -q --dry-run --top 1000 --report report -s " + symbols),
                succeeds());
    std::vector<nlohmann::json> verified;
    const auto report = nlohmann::json::parse(read("report"));
    for (const auto& profile : report["profiles"]) {
      const fs::path input = profile["input"].get<std::string>();
      Costs wrong = hottest(profile);
      std::erase_if(wrong, [&](const auto& row) {
        return row.first == input.filename() || contains(row.first, " | ");
      });
      EXPECT_LE(total(wrong), profile["coverage"]["inferred"]) << input << " with " << symbols;
      EXPECT_EQ(profile["coverage"]["anonymous"], samples_.at(input.filename()).size()) << input;
      if (contains(input.native(), "verified")) verified.push_back(profile);
    }
    return verified;
  }

 private:
  simulation::World world_{GetParam(), {.moves = true, .forks = GetParam() % 3 != 0}, 80};
  std::map<std::string, Samples> samples_;  ///< By the function that ran.
};

TEST_P(SimulatedJit, WrongNamesNeverCostMoreThanIsInferred) {
  write_symbols();
  for (const std::int64_t skew : {-20'000'000, 900'000, 137'000'000, 0}) {
    SCOPED_TRACE(skew);
    write_profiles(skew);
    check("cut");
    check("maps");
    for (const auto& report : check("dumps")) {
      EXPECT_EQ(declared(report), 0U) << report["input"];
      EXPECT_EQ(report["coverage"]["percent"], 100) << report["input"];
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, SimulatedJit, testing::Range(1U, 7U));

}  // namespace
}  // namespace jitfix::test
