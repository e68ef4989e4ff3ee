// Inputs in which an answer could be wrong, and yet be counted as certain.

#include "support/callgrind_model.h"
#include "support/case.h"
#include "support/perf_data_builder.h"

namespace jitfix::test {
namespace {

constexpr std::uint64_t kCode = 0x50000000;
constexpr std::uint64_t kSecond = 1'000'000'000;

class Certainty : public Case {
 protected:
  /// The text of `perf script --header --ns`, for a recording made with `-k mono`.
  void write_script(const std::string& events) const {
    write("profile", "# clockid: monotonic (1)\n" + events);
  }

  static std::string sample(int process, double seconds, std::uint64_t address) {
    return fmt::format("vm {0}/{0} {1:.9f}: 1 cpu-clock: {2:x} [unknown] (//anon)\n", process,
                       seconds, address);
  }

  static std::string fork(int parent, int child, double seconds) {
    return fmt::format("vm {0}/{0} {2:.9f}: PERF_RECORD_FORK({1}:{1}):({0}:{0})\n", parent, child,
                       seconds);
  }
};

/// A jitdump, as perf's specification lays it out.
class Dump {
 public:
  explicit Dump(std::uint32_t process) {
    for (const std::uint64_t word : {0x4A695444U, 1U, 40U, 62U, 0U, process}) put(bytes, word, 4);
    bytes.append(16, '\0');
  }

  Dump& load(std::uint32_t process, std::uint64_t time, std::uint64_t start,
             const std::string& name) {
    begin(0, 56 + name.size() + 1 + kSize, time, process);
    for (const std::uint64_t word : {start, start, kSize, ++index_}) put(bytes, word, 8);
    bytes += name + std::string(1 + kSize, '\0');
    return *this;
  }

  Dump& move(std::uint32_t process, std::uint64_t time, std::uint64_t from, std::uint64_t to) {
    begin(1, 64, time, process);
    for (const std::uint64_t word : {to, from, to, kSize, std::uint64_t{1}}) put(bytes, word, 8);
    return *this;
  }

  std::string bytes;

 private:
  static constexpr std::uint64_t kSize = 16;

  void begin(std::uint32_t kind, std::size_t size, std::uint64_t time, std::uint32_t process) {
    put(bytes, kind | size << 32, 8);
    put(bytes, time, 8);
    put(bytes, process | std::uint64_t{process} << 32, 8);
  }

  std::uint64_t index_ = 0;
};

TEST_F(Certainty, NoCodeSurvivesAnExec) {
  write("jit-7.ranges", "#+t 1000000000\n0x50000000 0x50000010 parent_loop\n");
  write_script(fork(7, 8, 2) + sample(8, 3, kCode) +
               "vm 8/8 4.000000000: PERF_RECORD_COMM exec: vm:8/8\n" + sample(8, 5, kCode) +
               sample(8, 6, kCode));
  EXPECT_EQ(hottest(fix("profile")), (Costs{{"parent_loop", 1}}));
}

TEST_F(Certainty, SymbolsWithoutTimesAreInferredAcrossAnExec) {
  write("symbols", "50000000 10 first_program\n");
  write_script(sample(7, 1, kCode) + "vm 7/7 2.000000000: PERF_RECORD_COMM exec: vm:7/7\n" +
               sample(7, 3, kCode));
  EXPECT_EQ(declared(fix("profile -s symbols")), 2U);
  write("untimed", PerfDataBuilder()
                       .mmap({}, 0, kCode, 4096)
                       .sample({}, 0, {kCode})
                       .exec(PerfDataBuilder::kProcess, 0)
                       .mmap({}, 0, kCode, 4096)
                       .sample({}, 0, {kCode})
                       .bytes());
  EXPECT_EQ(declared(fix("untimed -s 5000000=symbols")), 2U);
}

TEST_F(Certainty, AChildThatIsOlderThanTheRecordingMayRunItsParentsCode) {
  write("jit-7.ranges", "50000000 50000010 parents\n");
  write("jit-8.ranges", "50000000 50000010 compiled_later\n");
  write_script(fork(7, 8, 0) + fork(7, 9, 1) + sample(7, 2, kCode) + sample(8, 3, kCode));
  const auto report = fix("profile");
  EXPECT_EQ(hottest(report).at("compiled_later"), 1U);
  EXPECT_GE(declared(report), 1U);
}

TEST_F(Certainty, TheFileOfADeadProcessWithTheSameIdIsNotCertain) {
  write("jit-8.dump", Dump(8).load(8, 2 * kSecond, kCode, "dead").bytes);
  write_script(fork(7, 8, 100) + sample(8, 101, kCode));
  EXPECT_EQ(declared(fix("profile")), 1U);
}

TEST_F(Certainty, NorIsThatFileIfItBeginsWithACopyOfTheParents) {
  const std::string copied = "#+t 2000000000\n0x50001000 0x50001010 parents\n";
  write("jit-7.ranges", copied);
  write("jit-8.ranges", copied + "#+t 4000000000\n0x50000000 0x50000010 dead\n");
  write_script("vm 7/7 1.000000000: PERF_RECORD_COMM exec: vm:7/7\n" +
               sample(7, 2.5, kCode + 0x1000) + fork(7, 8, 3) + fork(7, 8, 100) +
               sample(8, 101, kCode));
  EXPECT_EQ(declared(fix("profile")), 1U);
}

TEST_F(Certainty, AVeryLongChainOfForksIsCutShort) {
  constexpr int kLast = 50'000;
  std::string events;
  for (int child = 8; child <= kLast; ++child) events += fork(child - 1, child, child);
  write("jit-7.dump", Dump(7).load(7, kSecond, kCode, "inherited").bytes);
  write_script(events + sample(20, kLast + 1, kCode) + sample(kLast, kLast + 2, kCode));
  const auto report = fix("profile -s jit-7.dump");
  EXPECT_EQ(hottest(report), (Costs{{"inherited", 2}}));
  EXPECT_EQ(declared(report), 2U) << "neither process has symbols of its own";
}

TEST_F(Certainty, ANameFromAStaleMapDoesNotMakeAnOutput) {
  write("jit-7.dump", Dump(7).load(7, 10 * kSecond, kCode, "later").bytes);
  write_script("vm 7/7 5.000000: 1 cpu-clock: 50000000 stale+0x0 (/tmp/perf-7.map)\n" +
               sample(7, 20, kCode + 64));
  EXPECT_THAT(jitfix("profile -s jit-7.dump --dry-run --min-coverage 90"), ExitsWith(3, "below"));
}

TEST_F(Certainty, AChildsFileIsFoundThoughItsMemoryBearsTheParentsName) {
  write("jit-7.dump", Dump(7).load(7, kSecond, kCode, "parents").bytes);
  write("jit-8.dump", Dump(8).load(8, 3 * kSecond, kCode, "own").bytes);
  write_script(fork(7, 8, 2) +
               "vm 8 4.000000: 1 cpu-clock: 50000000 [unknown] (/tmp/perf-7.map)\n");
  EXPECT_EQ(hottest(fix("profile")), (Costs{{"own", 1}}));
}

TEST_F(Certainty, MovedCodeIsNotNamedAfterAStrangersForCertain) {
  write("jit-8.dump", Dump(8)
                          .load(8, 3 * kSecond, kCode + 64, "own")
                          .move(8, 4 * kSecond, kCode, kCode + 32)
                          .bytes);
  write("jit-20.dump", Dump(20).load(20, kSecond, kCode, "strangers").bytes);
  write("jit-7.dump", Dump(7).load(7, kSecond, kCode, "parents").bytes);
  write_script(fork(7, 8, 2) + sample(8, 5, kCode + 32));
  const auto without_parent = fix("profile -s jit-8.dump -s jit-20.dump");
  EXPECT_EQ(total(hottest(without_parent)), declared(without_parent));
  const auto with_parent = fix("profile -s jit-8.dump -s jit-20.dump -s jit-7.dump");
  EXPECT_EQ(hottest(with_parent), (Costs{{"parents", 1}}));
  EXPECT_EQ(declared(with_parent), 0U);
}

TEST_F(Certainty, AMoveInASharedDumpIsOfTheProcessThatItNames) {
  write("jit-7.dump", Dump(7)
                          .load(7, 3 * kSecond, kCode, "parent_hot")
                          .load(8, 4 * kSecond, kCode, "child_hot")
                          .load(8, 5 * kSecond, kCode + 32, "child_other")
                          .move(7, 6 * kSecond, kCode, kCode + 32)
                          .bytes);
  write_script(fork(7, 8, 2) + sample(7, 7, kCode + 32) + sample(8, 8, kCode) +
               sample(8, 9, kCode + 32));
  const auto report = fix("profile -s jit-7.dump");
  EXPECT_EQ(hottest(report), (Costs{{"parent_hot", 1}, {"child_hot", 1}, {"child_other", 1}}));
  EXPECT_EQ(declared(report), 0U);
}

TEST_F(Certainty, MarksCountAlthoughTheFirstPartHasNone) {
  const auto part = [](const char* trigger, int cost) {
    return fmt::format(
        "pid: 7\ndesc: Trigger: {}\npositions: instr\nevents: Ir\nfn=0x50000000\n0x50000000 {}\n",
        trigger, cost);
  };
  write("profile", part("Client Request: warm", 60) + part("Client Request: jitfix mark 1999", 40) +
                       part("Program termination", 900));
  write("jit-7.ranges",
        "#+t 1000\n0x50000000 0x50000010 old\n#+t 2000\n0x50000000 0x50000010 new\n");
  const auto found = fix("profile");
  EXPECT_EQ(hottest(found).at("new"), 900U);
  EXPECT_EQ(fix("profile -s jit-7.ranges")["coverage"], found["coverage"]);
}

TEST_F(Certainty, OfTwoCompilationsOnlyWhatBothHaveIsShown) {
  const auto compilation = [](const char* callee) {
    return fmt::format(
        "0x50000000 0x50000020 run\n#+f 0 a.js\trun\n#+f 1 a.js\t{}\n#+f 2 a.js\tboth\n"
        "#+p 0 10 0:1 1:5\n#+p 10 20 0:2 2:9\n",
        callee);
  };
  EXPECT_EQ(
      rewrite("main;0x50000004 3\nmain;0x50000014 4\n", compilation("parse") + compilation("draw")),
      "main;run 3\nmain;run;both_[i] 4\n");
}

TEST_F(Certainty, AFileIsNotBorrowedFromANamesake) {
  const std::string flat = rewrite(
      "positions: instr line\nevents: Ir\nfn=0x50000000\n0x50000000 0 1\n"
      "fn=0x50000100\n0x50000100 0 100\n",
      "0x50000000 0x50000040 init\n#+f 0 a.js\tinit\n#+p 0 40 0:1\n"
      "0x50000100 0x50000140 init\n#+f 0 b.js\tinit\n#+p 20 40 0:7\n",
      "--to cachegrind");
  Costs by_file;
  for (const auto& line : CallgrindModel(flat).lines) by_file[line.file] += line.cost;
  EXPECT_EQ(by_file, (Costs{{"a.js", 1}, {"b.js", 100}}));
}

TEST_F(Certainty, OnlyAWriterThatLogsLateNamesSamplesBeforeTheLoad) {
  const std::string loads =
      "#+t 1000000000\n0x50000000 0x50000010 gone\n#+t 2000000000\n#+u 0x50000000\n"
      "#+t 3000000000\n0x50000000 0x50000010 later\n";
  write_script(sample(7, 1.5, kCode) + sample(7, 2.8, kCode) + sample(7, 2.9995, kCode));
  write("symbols", loads);
  EXPECT_EQ(hottest(fix("profile -s symbols")), (Costs{{"gone", 1}, {"later", 1}}));
  write("symbols", "#+t 900000000\n0x60000000 0x60000010 Interpreter\n" + loads);
  const auto of_hotspot = fix("profile -s symbols");
  EXPECT_EQ(hottest(of_hotspot), (Costs{{"gone", 1}, {"later", 2}}));
  EXPECT_EQ(declared(of_hotspot), 2U);
}

TEST_F(Certainty, StubsInsideABlockAreNoSignOfAWrongClock) {
  write(
      "symbols",
      "#+t 1000000000\n0x50000000 0x50001000 block\n#+t 1000001000\n0x50000000 0x50000010 stub\n");
  write("profile", sample(7, 2, kCode) + sample(7, 3, kCode + 256) + sample(7, 4, kCode + 512));
  EXPECT_EQ(hottest(fix("profile -s symbols")), (Costs{{"stub", 1}, {"block", 2}}));
}

TEST_F(Certainty, TheTimeOfAnOffCpuSampleSaysNothing) {
  write("symbols",
        "#+t 1000000000\n0x50000000 0x50000010 waiter\n"
        "#+t 3000000000\n0x50000000 0x50000010 spinner\n");
  write("profile", PerfDataBuilder()
                       .mmap({}, 1, kCode, 4096)
                       .sample({}, 2 * kSecond, {kCode})
                       .sample({}, 4 * kSecond, {kCode})
                       .sample({}, 0xffffffff00000000, {kCode})
                       .bytes());
  EXPECT_EQ(hottest(fix("profile -s symbols")),
            (Costs{{"waiter", 1}, {"spinner", 1}, {"spinner | waiter", 1}}));
}

TEST_F(Certainty, AProcessOutlivesItsMainThread) {
  write("symbols", "0x50000000 0x50000010 listed\n");
  write("profile", PerfDataBuilder()
                       .mmap({7}, 1, kCode, 4096)
                       .fork({7, 8}, 7, 2)
                       .exit({7}, 3)
                       .sample({7, 8}, 4, {kCode})
                       .sample({7, 8}, 5, {kCode + 64})
                       .bytes());
  EXPECT_THAT(jitfix("profile -s symbols -o out"), ExitsWith(0, "50.0% of 2"));
}

TEST_F(Certainty, AClockThatIsGivenUpLeavesOneStub) {
  write("symbols",
        "#+t 5000000000\n0x50000000 0x50000010 old\n#+t 6000000000\n0x50000000 0x50000010 new\n");
  PerfDataBuilder data(false);
  data.mmap({}, 1, kCode, 4096);
  for (std::uint64_t second = 1; second < 9; ++second) data.sample({}, second * kSecond, {kCode});
  write("profile", data.bytes());
  EXPECT_EQ(hottest(fix("profile -s symbols")), (Costs{{"new | old", 8}}));
  EXPECT_EQ(output_of("ls -d out.*.jit | wc -l"), "1\n");
}

TEST_F(Certainty, AFoldedStacksLongCountIsNoAddress) {
  EXPECT_EQ(rewrite("main;0x50000000 140737488355328\n", "50000000 10 hot\n"),
            "main;hot 140737488355328\n");
}

TEST_F(Certainty, APipeOfSymbolsServesEveryProfile) {
  write("data", PerfDataBuilder().mmap({}, 1, kCode, 4096).sample({}, 2, {kCode}).bytes());
  write("folded", "main;0x50000000 1\n");
  EXPECT_THAT(jitfix("data folded --min-coverage 100 -s <(echo 50000000 10 hot)"), succeeds());
  EXPECT_EQ(read("fixed.folded"), "main;hot 1\n");
}

TEST_F(Certainty, GdbsFramesInValgrindsLogAreNamedToo) {
  EXPECT_EQ(rewrite("==7== Invalid read\n==7==    at 0x50000004: ???\n#0  0x50000004 in ?? ()\n",
                    "50000000 10 hot\n"),
            "==7== Invalid read\n==7==    at 0x50000004: hot\n#0  0x50000004 in hot ()\n");
}

TEST_F(Certainty, OnlyItsContentMakesAProfileAnOutput) {
  write("symbols", "50000000 10 hot\n50000100 10 malloc\n");
  write("other", "60000000 10 cold\n60000100 10 malloc\n60000200 10 main\n");
  for (const char* profile : {
           "main;malloc;0x50000004 9\nmain;0x50000020 1\n",
           "==7==    at 0x50000004: ???\n==7== \n==7==    at 0x50000020: ???\n",
           "#0  0x50000004 in ?? ()\n\n#0  0x50000020 in ?? ()\n",
           "@[\n    0x50000004\n]: 9\n@[\n    0x50000020\n]: 1\n",
           ("vm 7 1.000000: 1 cpu-clock: 50000004 [unknown] (//anon)\n"
            "vm 7 2.000000: 1 cpu-clock: 50000020 [unknown] (//anon)\n"),
       }) {
    SCOPED_TRACE(profile);
    write("raw", profile);
    write("fixed.raw", profile);
    EXPECT_THAT(jitfix("fixed.raw -o out --min-coverage 40 -s other"), ExitsWith(3, "below"));
    ASSERT_THAT(jitfix("raw -o any-name --min-coverage 40 -s symbols"), succeeds());
    EXPECT_THAT(jitfix("any-name -o out --min-coverage 40 --strict -s symbols"),
                ExitsWith(0, "an output of jitfix"));
  }
}

}  // namespace
}  // namespace jitfix::test
