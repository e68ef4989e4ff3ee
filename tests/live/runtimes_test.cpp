#include <fmt/format.h>

#include "support/callgrind_model.h"
#include "support/pprof_viewers.h"
#include "support/text.h"

// The recipes of jitfix-runtimes(7), with the real runtimes.
namespace jitfix::test {
namespace {

constexpr std::string_view kRecord =
    "valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes "
    "--callgrind-out-file=profile ";

/// Where a jitdump has loaded code whose name holds `part_of_name`.
std::vector<Extent> loads_in(std::string_view dump, std::string_view part_of_name) {
  std::vector<Extent> loads;
  for (std::size_t at = get(dump, 8, 4); at + 56 < dump.size(); at += get(dump, at + 4, 4)) {
    if (get(dump, at, 4) == 0 && contains(dump.data() + at + 56, part_of_name)) {
      loads.push_back(extent_of(get(dump, at + 32, 8), get(dump, at + 40, 8)));
    }
  }
  return loads;
}

class Runtime : public Sandbox {
 public:
  Runtime() { output_of("cp " + quote(project_file("tests/live/programs")) + "/* ."); }
  /// Runtimes write their perf maps to /tmp, whatever TMPDIR says.
  ~Runtime() override { sh("rm -f /tmp/perf-$(sed -n 's/^pid: //p' profile).map"); }

 protected:
  void record(const std::string& command, const std::string& environment = "") const {
    output_of(environment + " " + std::string(kRecord) + command);
  }

  /// Rewrites the profile, and expects `name` among the viewer's first three functions.
  void expect_hot(const std::string& name, const std::string& options = "") const {
    ASSERT_THAT(jitfix("profile -o out --min-coverage 98 " + options), succeeds());
    const Result shown =
        sh("callgrind_annotate --auto=no --threshold=100 out >listing; grep -A4 file:function "
           "listing");
    EXPECT_THAT(shown.out, HasSubstr(name));
    EXPECT_EQ(shown.err, "");
  }

  void expect_the_hot_line() const {
    const std::string source = read("kernels.c");
    const std::uint64_t hot_line =
        count_lines(source.substr(0, source.find("/* the hot line"))) + 1;
    const CallgrindModel model(read("out"));
    std::uint64_t cost = 0;
    for (const auto& line : model.lines) {
      if (line.file.ends_with("kernels.c") && line.line == hot_line) cost += line.cost;
    }
    EXPECT_GT(cost, total(model.self_costs()) / 2);
  }
};

TEST_F(Runtime, Mono) {
  REQUIRE_TOOLS("valgrind mcs mono");
  output_of("mcs -optimize Hot.cs");
  record("mono --jitmap Hot.exe");
  expect_hot("Hot:HotLoop");
}

TEST_F(Runtime, ANodeServiceThatPerfAttachesTo) {
  REQUIRE_TOOLS("node");
  REQUIRE_PERF();
  output_of(
      "node --perf-prof --expose-gc --single-threaded service.js & "
      "until [ -e ready ] || ! kill -0 $!; do sleep 0.1; done; "
      "perf record -q -N -e cpu-clock -k mono -p $! sleep 1; status=$?; touch stop; wait; exit "
      "$status");
  output_of("perf script --header --ns -i perf.data >script");
  ASSERT_THAT(jitfix("script -o out --min-certain 98"), succeeds());
  EXPECT_GT(std::stoi(output_of("grep -cE '(JS|LazyCompile):.*steady' out")), 50);
  EXPECT_THAT(read("out"), Not(HasSubstr("startup_")));
  const std::vector<Extent> dead =
      loads_in(read(files_in(path_of("."), "jit-*.dump").at(0)), "startup_");
  const auto was_dead_code = [&](const std::string& sample) {
    const Address address = parse_hex(trim(sample)).value();
    return std::ranges::any_of(dead, [&](const Extent& code) { return code.contains(address); });
  };
  EXPECT_TRUE(
      std::ranges::any_of(split(output_of("perf script -F ip -i perf.data")), was_dead_code))
      << "no sample lies where a startup_ function once was";
}

TEST_F(Runtime, LuaJit) {
  REQUIRE_TOOLS("valgrind luajit");
  record("luajit -ljitfix hot.lua", "LUA_PATH=" + quote(project_file("src/emit/?.lua;;")));
  expect_hot("::hot.lua:3");
}

TEST_F(Runtime, LuaJitWithAScriptFromAPipe) {
  REQUIRE_TOOLS("luajit");
  EXPECT_THAT(output_of("mkfifo pipe; cat hot.lua >pipe & JITFIX_DIR=. LUA_PATH=" +
                        quote(project_file("src/emit/?.lua;;")) +
                        " timeout 100 luajit -ljitfix pipe && cat jit-*.ranges"),
              HasSubstr("pipe\t(anonymous)"));
}

TEST_F(Runtime, LlvmWithAJitdump) {
  REQUIRE_TOOLS("valgrind clang lli");
  output_of("clang -O1 -g -emit-llvm -c kernels.c");
  record("lli --jit-kind=mcjit kernels.bc", "JITDUMPDIR=$PWD");
  expect_hot("hot_loop");
  expect_the_hot_line();
}

TEST_F(Runtime, LlvmThroughGdb) {
  REQUIRE_TOOLS("valgrind vgdb gdb clang lli");
  output_of("clang -O1 -g -emit-llvm -c kernels.c");
  record(fmt::format(
      "--vgdb-error=0 lli kernels.bc & timeout 300 gdb -nx -batch -iex 'set debuginfod enabled "
      "off' -x {} "
      "-ex \"target remote | vgdb --wait=60 --pid=$!\" -ex continue lli || kill -9 $!; wait $!",
      quote(project_file("src/emit/jitfix.gdb"))));
  expect_hot("hot_loop", "-s jit-objects");
  expect_the_hot_line();
}

TEST_F(Runtime, Node) {
  REQUIRE_TOOLS("valgrind node");
  record("node --perf-prof --single-threaded hot.js");
  expect_hot("hotLoop", "--merge-tiers");
}

TEST_F(Runtime, NodeWithWasm) {
  REQUIRE_TOOLS("valgrind node");
  record("node --perf-basic-prof --single-threaded hot_wasm.js");
  expect_hot("hot_loop", "--merge-tiers");
}

TEST_F(Runtime, Java) {
  REQUIRE_TOOLS("valgrind javac java");
  output_of("javac Hot.java");
  record(
      "java -Xbatch -XX:+UseSerialGC -Xmx64m -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions "
      "-XX:+DumpPerfMapAtExit Hot");
  expect_hot("Hot.hotLoop");
}

TEST_F(Runtime, JavasJemallocProfileCanBeHandedOn) {
  REQUIRE_TOOLS("javac java jeprof go");
  output_of(fmt::format(
      "javac Leaky.java && MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:16 "
      "LD_PRELOAD=libjemalloc.so.2 "
      "java -Xbatch -XX:+UseSerialGC -XX:-UsePerfData -agentpath:{}=. Leaky && "
      "jitfix jeprof.*.heap -o with-stub && jitfix jeprof.*.heap --to pprof -o converted && "
      "mkdir elsewhere && mv converted elsewhere",
      quote(fs::path(JITFIX_PROGRAM).parent_path() / "libjitfix-java.so")));
  const Top expected(output_of(top_command("jeprof /bin/true", path_of("with-stub"), true)));
  output_of("rm *.jit.so jit-*.ranges");
  const Top shown(output_of(top_command("go", path_of("elsewhere/converted"), true)));
  const auto bytes_in = [](const Top& top, const char* name) {
    const auto row = std::ranges::find_if(
        top.cumulative, [&](const auto& one) { return contains(one.first, name); });
    return row != top.cumulative.end() ? static_cast<double>(row->second) : 0;
  };
  EXPECT_GT(bytes_in(shown, "Unsafe.allocateMemory0"), 50e6);
  // jeprof rounds a sum, and a profile.proto each of its stacks.
  constexpr double kRounding = 500;
  EXPECT_NEAR(bytes_in(shown, "Unsafe.allocateMemory0"),
              bytes_in(expected, "Unsafe.allocateMemory0"), kRounding);
  EXPECT_NEAR(static_cast<double>(total(shown.flat)), static_cast<double>(total(expected.flat)),
              kRounding);
}

}  // namespace
}  // namespace jitfix::test
