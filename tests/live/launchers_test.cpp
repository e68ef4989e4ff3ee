#include "live/recording.h"

namespace jitfix::test {
namespace {

using testing::AllOf;

class Launched : public Record {
 protected:
  void SetUp() override { REQUIRE_PERF(); }

  /// Records a program that runs already, twice, and returns the second report.
  nlohmann::json attach(const std::string& service) const {
    output_of(
        "mkfifo lines; " + service +
        " >lines & trap \"kill $!\" EXIT; exec 3<lines; read -u 3; for out in first out; do "
        "jitfix record --pid $! --duration 0.5 -o $out --report report && kill -0 $! || exit; "
        "done");
    return nlohmann::json::parse(read("report"))["profiles"][0];
  }
};

TEST_F(Launched, EachRuntimeOfAScriptIsNamedAndLeavesNothingBehind) {
  REQUIRE_TOOLS("node javac luajit");
  output_of("javac Hot.java; mkdir package");
  write(
      "all.sh",
      "(cd package && NODE_OPTIONS= node ../hot.js) && env JAVA_TOOL_OPTIONS=-Xmx99m java Hot &&\n"
      "luajit hot.lua && node -p 1 && LD_PRELOAD= node -p 1");
  const auto report = record("sh all.sh", "--tool perf");
  for (const char* name : {"hot.js", "Hot.hotLoop", "hot.lua"}) {
    EXPECT_GT(cost_of(report, name), 0U) << name;
  }
  EXPECT_EQ(output_of("find package $TMPDIR -type f; find . -maxdepth 1 -name '*.log'"), "");
}

TEST_F(Launched, NodeBehindALauncherHasInlinedCalleesAndInterpretedFrames) {
  REQUIRE_TOOLS("node");
  write("app", R"(#!/usr/bin/env node
const mix = x => (x * 31 + 7) ^ (x >>> 3);
function spin(n) { let x = 1; for (let i = 0; i < n; i++) x = mix(x); return x; }
function once() { for (let i = 0; i < 40; i++) spin(3e6); }
once();)");
  output_of("chmod +x app");
  EXPECT_THAT(record("./app", "--tool perf")["coverage"]["inlined"].dump(), HasSubstr("JS:mix"));
  EXPECT_THAT(output_of("perf script -i out -F ip,sym"), HasSubstr("JS:~once"));
}

TEST_F(Launched, NodesWorkersAndChildrenStart) {
  REQUIRE_TOOLS("node google-pprof");
  write("app.js", R"(
console.log(process.execArgv);
console.log(require('child_process').execFileSync(process.execPath, ['-p', '1'], {encoding: 'utf8'}));
new (require('worker_threads').Worker)('console.log(2)', {eval: true, execArgv: process.execArgv});)");
  for (const std::string tool : {"perf", "cpu"}) {
    EXPECT_EQ(output_of("jitfix record --tool " + tool + " -- node app.js"),
              output_of("node app.js"));
  }
}

TEST_F(Launched, TheUsersVariablesAreKept) {
  REQUIRE_TOOLS("luajit node java");
  write("init.lua", "greeting = 'from a file'");
  write("all.sh",
        "luajit -e 'print(greeting)'; node -p process.title; java -version 2>&1 | head -1");
  for (const std::string variables :
       {"LUA_INIT=@init.lua NODE_OPTIONS=--title=mine JAVA_TOOL_OPTIONS=-Xmx99m ",
        "LUA_INIT='greeting = 1' "}) {
    EXPECT_EQ(sh(variables + "jitfix record --tool perf -- sh all.sh").out,
              output_of(variables + "sh all.sh"));
  }
}

TEST_F(Launched, WhereNoSwitchCanReachARuntimeTheMessageNamesIt) {
  REQUIRE_TOOLS("clang lli");
  write("loop.c", "volatile long n; int main(void) { while (n < 50000000) ++n; }");
  output_of("clang -O1 -g -emit-llvm -c loop.c");
  const Result result = jitfix("record --tool perf -- sh -c 'lli loop.bc'");
  EXPECT_THAT(result, ExitsWith(1, "add '--jit-kind=mcjit'"));
  EXPECT_THAT(result.err, HasSubstr("try again with --gdb-jit"));
  EXPECT_GT(cost_of(record("lli --jit-kind=orc loop.bc", "--gdb-jit --tool perf"), "main"), 0U);
}

TEST_F(Launched, GdbsInterfaceNamesEachFunctionAtOneAddressForCertain) {
  REQUIRE_TOOLS("cc valgrind");
  for (const std::string name : {"one", "two"}) {
    write(name + ".s", fmt::format(".type {0}, @function\n{0}: dec %rdi\njnz {0}\nret\n", name));
  }
  output_of("cc -O2 gdb_jit.c -o jit && cc -c one.s two.s");
  EXPECT_EQ(output_of("jitfix record --gdb-jit -- ./jit 1 one.o"), "1 trap\n");
  const auto counted = record("./jit 1000 one.o two.o", "--gdb-jit");
  EXPECT_EQ(hottest(counted), (Costs{{"one", 2001}, {"two", 4001}}));
  const auto sampled = record("./jit 100000000 one.o two.o", "--gdb-jit --tool perf");
  EXPECT_EQ(hottest(sampled).size(), 2U);
  EXPECT_EQ(declared(counted) + declared(sampled), 0U);
}

TEST_F(Launched, AnArgumentThatLooksLikeARuntimeGetsNoSwitches) {
  for (const std::string command : {"timeout 5 echo node", "env NODE=/bin/node echo -U postgres"}) {
    EXPECT_EQ(output_of("jitfix record --tool perf -- " + command), output_of(command));
  }
}

TEST_F(Launched, ToolOptionsWinOverTheDefaults) {
  REQUIRE_TOOLS("valgrind");
  record("true", "--tool-option=--collect-jumps=no --tool-option --cache-sim=yes");
  EXPECT_THAT(read("out"), AllOf(HasSubstr(" D1mr"), Not(HasSubstr("\njump="))));
  record("true", "--tool perf --tool-option=-F199 --tool-option=--call-graph=dwarf");
  EXPECT_THAT(output_of("perf evlist -v -i out"),
              AllOf(HasSubstr("199,"), HasSubstr("STACK_USER")));
  EXPECT_THAT(jitfix("record --tool perf --tool-option=--absent -- touch ran"),
              ExitsWith(1, "unknown option"));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Launched, AnOrdinaryUserCanRecord) {
  REQUIRE_TOOLS("setpriv luajit");
  if (::geteuid() != 0) GTEST_SKIP() << "all tests run as an ordinary user already";
  const std::string as_nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups ";
  output_of("cmake --install " + quote(fs::path(JITFIX_PROGRAM).parent_path()) +
            " --prefix usr && chmod -R a+rwX ..");
  if (sh(as_nobody + "perf record -N --no-bpf-event -o probe true").status != 0) {
    GTEST_SKIP() << "this kernel lets only root use perf";
  }
  EXPECT_THAT(sh(as_nobody + "usr/bin/jitfix record --tool perf -- luajit hot.lua"),
              ExitsWith(0, "hot.lua"));
}

TEST_F(Launched, AWarmJvmIsNamedWithoutBlamingWhatFollowsItsLoop) {
  REQUIRE_TOOLS("javac jcmd");
  output_of("javac Warm.java");
  const auto report = attach(
      "java -XX:+UseSerialGC -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Warm::note "
      "-XX:CompileCommand=dontinline,Warm::work Warm");
  const auto total = report["coverage"]["anonymous"].get<std::uint64_t>();
  EXPECT_GT(cost_of(report, "Warm.work"), total * 8 / 10);
  for (const auto& callee : report["coverage"]["inlined"]) EXPECT_LT(callee["cost"], total / 10);
}

TEST_F(Launched, ARunningNodeIsNamedFromWhatItWritesAlready) {
  REQUIRE_TOOLS("node");
  write("app.js",
        "function spin() { let x = 1; for (let i = 0; i < 1e6; i++) x = x * 3 ^ i; }\n"
        "for (let i = 0; ; i++) { spin(); if (i == 100) console.log('ready'); }");
  EXPECT_GT(cost_of(attach("node --perf-prof --log-code app.js"), "app.js"), 0U);
}

TEST_F(Launched, AFailedCommandAndAnEmptyGateAreMentioned) {
  const Result result = jitfix("record --tool perf --min-certain 95 -- sh -c 'exit 7'");
  EXPECT_THAT(result, ExitsWith(7, "the command has failed with status 7"));
  EXPECT_THAT(result.err, HasSubstr("there is no cost to check"));
}

TEST_F(Launched, TheStartIsOneLineAndMistakesAreNamed) {
  const std::string said = jitfix("record --tool perf -- env true").err;
  EXPECT_THAT(said, testing::StartsWith("jitfix: recording: env with perf\nraw.recorded"));
  EXPECT_THAT(said, Not(HasSubstr(path_of("").string())));
  EXPECT_THAT(jitfix("record node app.js"), ExitsWith(2, "jitfix record -- node app.js"));
  EXPECT_THAT(jitfix("record --pid 1 -- true"), ExitsWith(2, "or else --pid"));
  EXPECT_THAT(
      jitfix("record --help").out,
      AllOf(HasSubstr("-- COMMAND"), Not(HasSubstr("--in-place")), Not(HasSubstr("fixed."))));
}

}  // namespace
}  // namespace jitfix::test
