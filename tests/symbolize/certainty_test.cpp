// The promise that whatever may be wrong is declared. Each function's samples are a profile of
// their own, so every other name in it is a wrong one.

#include <protozero/pbf_writer.hpp>

#include "support/case.h"
#include "support/simulation.h"

namespace jitfix::test {
namespace {

using Sample = Simulation::Sample;
using Samples = std::vector<Sample>;

std::string each(const Samples& samples, const std::string& pattern) {
  std::string text;
  for (const Sample& one : samples) {
    text += fmt::format(
        fmt::runtime(pattern), fmt::arg("pid", one.process),
        fmt::arg("time", fmt::format("{}.{:09}", one.time / kSecond, one.time % kSecond)),
        fmt::arg("entry", one.entry), fmt::arg("at", one.address),
        fmt::arg("after", one.address + 1), fmt::arg("key", one.address - Simulation::kCache),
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
  const std::string perf = each(
      samples, "vm {pid}/{pid} {time}: 1 cpu-clock:     {at:12x} [unknown] (/tmp/perf-100.map)\n");
  const std::string heap =
      "heap profile: 1: 1 [1: 1] @ heapprofile\n" + each(samples, "1: 1 [1: 1] @ {after:#x}\n");
  const std::string label = "anon (tgid:{pid} range:0x50000000-0x50000fff)";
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
  void write_profiles(std::int64_t skew) const {
    const auto skewed = [&](std::uint64_t time) { return time + static_cast<std::uint64_t>(skew); };
    std::string forks;
    for (const auto& [parent, child, time] : jit_.forks) {
      forks +=
          each({{parent, skewed(time)}},
               fmt::format("vm {{pid}}/{{pid}} {{time}}: PERF_RECORD_FORK({0}:{0}):({1}:{1})\n",
                           child, parent));
    }
    for (auto [function, samples] : jit_.samples) {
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
                          "{}.0x50000000.0x50000fff/E.1.0.all.all.{}",
                          function, one.process, &one - samples.data()),
              sample_file_of(one.address - Simulation::kCache));
      }
    }
  }

  void write_symbols() const {
    for (const Simulation::Process& process : jit_.processes) {
      const std::size_t cut = process.record_ends[process.record_ends.size() / 2];
      write(fmt::format("dumps/jit-{}.dump", process.id), process.dump.bytes);
      write(fmt::format("cut/jit-{}.dump", process.id), process.dump.bytes.substr(0, cut + 20));
      write(fmt::format("maps/perf-{}.map", process.id), process.map);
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
      EXPECT_EQ(profile["coverage"]["anonymous"], jit_.samples.at(input.filename()).size())
          << input;
      if (contains(input.native(), "verified")) verified.push_back(profile);
    }
    return verified;
  }

 private:
  Simulation jit_{GetParam()};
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
