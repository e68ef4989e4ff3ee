#include "record/runtimes.h"

#include <algorithm>
#include <array>

#include "support/re2.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

std::string unless_set(const std::string& ours, const std::string& own) {
  return own.empty() ? ours : own;
}

/// The user's switches come last, where they win.
template <char separator>
std::string in_front(const std::string& ours, const std::string& own) {
  return own.empty() ? ours : ours + separator + own;
}

/// An empty entry stands for PHP's usual folder.
std::string as_ini_folder(const std::string& file, const std::string& own) {
  const std::string folder = fs::path(file).parent_path();
  const bool wants_none = own.empty() && std::getenv("PHP_INI_SCAN_DIR") != nullptr;
  return wants_none ? folder : fmt::format("{}:{}", folder, own);
}

/// LUA_INIT holds code or `@FILE`, and plain Lua reads it too.
std::string as_lua_code(const std::string& file, const std::string& own) {
  return fmt::format(
      "if jit then pcall(dofile, '{}') end; {}", file,
      own.starts_with('@') ? fmt::format("dofile[====[{}]====]", own.substr(1)) : own);
}

constexpr std::array kForLibraries = {
    Setting{"JITFIX_DIR", "{raw}", unless_set},
    Setting{"JITDUMPDIR", "{raw}", unless_set},
    Setting{"ENABLE_JITPROFILING", "1", unless_set},
    Setting{"DNNL_JIT_PROFILE", "2", unless_set},
};

// Under Callgrind, V8 writes a map and no dump: it does so a line at a time, which is cheaper.
Runtime node() {
  return {.name = "node",
          .programs = "node(js)?",
          .settings = {{"NODE_OPTIONS", "--perf-basic-prof", in_front<' '>, Under::kCallgrind},
                       {"NODE_OPTIONS", "--perf-prof", in_front<' '>, Under::kSamplers},
                       {"NODE_OPTIONS", "--interpreted-frames-native-stack", in_front<' '>,
                        Under::kPerf},
                       {"NODE_OPTIONS", "--require={helper}", in_front<' '>}},
          .copy_variable = "JITFIX_NODE",
          .switches = {{"--log-code"}, {"--single-threaded", Under::kCallgrind}},
          .helper = "jitfix-node.cjs"};
}

Runtime deno() {
  return {.name = "deno",
          .programs = "deno",
          .settings = {
              {"DENO_V8_FLAGS", "--perf-basic-prof,--single-threaded", in_front<','>,
               Under::kCallgrind},
              {"DENO_V8_FLAGS", "--perf-prof", in_front<','>, Under::kSamplers},
              {"DENO_V8_FLAGS", "--interpreted-frames-native-stack", in_front<','>, Under::kPerf},
              {"DENO_V8_FLAGS", "--log-code", in_front<','>}}};
}

Runtime java() {
  return {.name = "java",
          .programs = "java",
          .settings = {{"JAVA_TOOL_OPTIONS", "-Xbatch", in_front<' '>, Under::kCallgrind},
                       {"JAVA_TOOL_OPTIONS", "-XX:+PreserveFramePointer", in_front<' '>,
                        Under::kSamplers},
                       {"JAVA_TOOL_OPTIONS", "-agentpath:{helper}", in_front<' '>}},
          .copy_variable = "JITFIX_JAVA",
          .helper = "libjitfix-java.so"};
}

std::vector<Runtime> interpreters() {
  return {
      {.name = "luajit",
       .programs = "luajit.*",
       .settings = {{"LUA_INIT", "{helper}", as_lua_code}},
       .helper = "jitfix.lua"},
      {.name = "ruby",
       .programs = R"(ruby[\d.]*)",
       .settings = {{"RUBYOPT", "--yjit --yjit-perf", in_front<' '>}},
       .version_command = "ruby --yjit-perf --version",
       .version = R"(\+YJIT)"},
      {.name = "python",
       .programs = R"(python[\d.]*)",
       .settings = {{"PYTHONPERFSUPPORT", "1", unless_set},
                    {"PYTHON_PERF_JIT_SUPPORT", "1", unless_set, Under::kPerf}},
       // Each call becomes a call in C, which limits recursion.
       .only_on_request = true,
       .perf_options = "--call-graph=dwarf,16384 -F499"},
      {.name = "pypy",
       .programs = R"(pypy[\d.]*(-c)?)",
       .settings = {{"PYPYLOG", "jit-backend-addr:{raw}/log.%d", unless_set}},
       .log_pattern =
           R"(^(?P<name>.*) has address.*\n.*\n.*: (?P<start>0x\w+)\n.*\n.*\n *end: (?P<end>0x\w+))"},
      {.name = "php",
       .programs = R"(php[\d.]*)",
       .settings = {{"PHP_INI_SCAN_DIR", "{helper}", as_ini_folder}},
       .switches = {{"-dopcache.enable_cli=1 -dopcache.file_update_protection=0 "
                     "-dopcache.jit_buffer_size=64M -dopcache.jit=tracing"}},
       .helper = "jitfix.ini"},
      {.name = "erlang",
       .programs = "erl|escript|elixir",
       .settings = {{"ERL_FLAGS", "+JPperf true", in_front<' '>}},
       .version_command = "erl +V",
       .version = R"(version (1[2-9]|[2-9]\d)\.)"},
  };
}

std::vector<Runtime> make_runtimes() {
  std::vector<Runtime> runtimes = {
      node(),
      deno(),
      {.name = "bun",
       .programs = "bunx?",
       .settings = {{"BUN_JSC_useJITDump", "1", unless_set}},
       .version_command = "bun --version",
       .version = R"(^(1\.([3-9]|\d\d)|[2-9])\.)"},
      {.name = "spidermonkey",
       .programs = R"(js\d*|gjs)",
       .settings = {{"IONPERF", "src", unless_set}, {"PERF_SPEW_DIR", "{raw}", unless_set}}},
      java(),
      {.name = "mono",
       .programs = "mono(-sgen)?",
       .settings = {{"MONO_ENV_OPTIONS", "--jitmap", in_front<' '>}}},
      {.name = "dotnet",
       .programs = "dotnet",
       .settings = {{"DOTNET_PerfMapEnabled", "3", unless_set},
                    {"DOTNET_EnableWriteXorExecute", "0", unless_set}}},
      {.name = "lli",
       .programs = R"(lli(-\d+)?)",
       .switches = {{"--jit-kind=mcjit", Under::kAll, "-jit-kind"}}},
      {.name = "julia", .programs = "julia"},
      // `--single` has to be its first word.
      {.name = "postgres",
       .programs = "postgres|postmaster",
       .switches = {{"-c jit_profiling_support=on"},
                    {"-c jit_debugging_support=on", Under::kGdbJit}},
       .takes_switches_last = true},
  };
  std::ranges::move(interpreters(), std::back_inserter(runtimes));
  return runtimes;
}

}  // namespace

std::span<const Runtime> all_runtimes() {
  static const std::vector<Runtime> runtimes = make_runtimes();
  return runtimes;
}

std::span<const Setting> settings_for_libraries() { return kForLibraries; }

const Runtime* runtime_of(std::string_view program) {
  const auto found = std::ranges::find_if(all_runtimes(), [&](const Runtime& runtime) {
    return matches_whole(base_name(program), RE2(piece_of(runtime.programs)));
  });
  return found != all_runtimes().end() ? &*found : nullptr;
}

}  // namespace jitfix::record
