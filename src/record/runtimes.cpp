#include "record/runtimes.h"

#include <algorithm>
#include <array>

#include "io/input.h"
#include "support/re2.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

constexpr std::string_view kForAnyCommand =
    "JITFIX_DIR={raw} JITDUMPDIR={raw} ENABLE_JITPROFILING=1 DNNL_JIT_PROFILE=2";

// V8 writes its map a line at a time, which marks can follow cheaply.
constexpr std::array kRuntimes = {
    Runtime{.name = "node",
            .programs = "node(js)?",
            .switches = "--log-code",
            .settings = "NODE_OPTIONS+=--perf-prof",
            .callgrind_switches = "--log-code --single-threaded",
            .callgrind_settings = "NODE_OPTIONS+=--perf-basic-prof"},
    Runtime{.name = "deno",
            .programs = "deno",
            .settings = "DENO_V8_FLAGS=--log-code,--perf-prof",
            .callgrind_settings = "DENO_V8_FLAGS=--log-code,--perf-basic-prof,--single-threaded"},
    Runtime{.name = "java",
            .programs = "java",
            .switches = "-agentpath:{helper} -XX:+PreserveFramePointer",
            .switch_variable = "JAVA_TOOL_OPTIONS",
            .helper = "libjitfix-java.so",
            .callgrind_switches = "-agentpath:{helper} -Xbatch",
            .logs_late = true},
    Runtime{.name = "mono", .programs = "mono(-sgen)?", .settings = "MONO_ENV_OPTIONS+=--jitmap"},
    Runtime{.name = "dotnet",
            .programs = "dotnet",
            .settings = "DOTNET_PerfMapEnabled=3 DOTNET_EnableWriteXorExecute=0"},
    Runtime{.name = "luajit",
            .programs = "luajit.*",
            .settings = "LUA_INIT=@{helper}",
            .helper = "jitfix.lua"},
    Runtime{.name = "lli", .programs = R"(lli(-\d+)?)", .switches = "--jit-kind=mcjit"},
    Runtime{.name = "julia", .programs = "julia"},
    Runtime{.name = "ruby",
            .programs = R"(ruby[\d.]*)",
            .switches = "--yjit --yjit-perf",
            .switch_variable = "RUBYOPT"},
    Runtime{.name = "python", .programs = R"(python[\d.]*)", .settings = "PYTHONPERFSUPPORT=1"},
    Runtime{
        .name = "pypy",
        .programs = R"(pypy[\d.]*(-c)?)",
        .settings = "PYPYLOG=jit-backend-addr:{raw}/log.%d",
        .log_pattern =
            R"(^(?P<name>.*) has address.*\n.*\n.*: (?P<start>0x\w+)\n.*\n.*\n *end: (?P<end>0x\w+))"},
    Runtime{.name = "php",
            .programs = R"(php[\d.]*)",
            .switches = "-dopcache.enable_cli=1 -dopcache.file_update_protection=0 "
                        "-dopcache.jit_buffer_size=64M "
                        "-dopcache.jit=tracing -dopcache.jit_debug=0x30"},
    Runtime{.name = "erlang",
            .programs = "erl|escript|elixir",
            .settings = "ERL_FLAGS+=+JPperf ERL_FLAGS+=true"},
};

bool is_program_of(const Runtime& runtime, std::string_view word) {
  return matches_whole(base_name(word), RE2(piece_of(runtime.programs)));
}

/// The word after which switches go: the runtime's own name, or else a binary that was renamed.
std::optional<std::size_t> place_of_runtime(const Command& command, const Runtime& runtime) {
  const auto found = std::ranges::find_if(
      command.words, [&](const std::string& word) { return is_program_of(runtime, word); });
  if (found != command.words.end()) return found - command.words.begin();
  if (matches_whole(base_name(command.words.front()), "(ba|da|z)?sh|env|make|timeout")) {
    return std::nullopt;
  }
  Input program(find_program(command.words.front()).value());
  program.fill_to(2);
  return program.window().starts_with("#!") ? std::nullopt : std::optional<std::size_t>(0);
}

void apply_settings(const std::vector<std::string>& settings, Command& command) {
  for (std::string_view value : settings) {
    const std::string_view name = take_until(value, '=');
    if (name.ends_with('+')) {
      command.add_to_variable(std::string(name.substr(0, name.size() - 1)), std::string(value),
                              " ");
    } else {
      command.environment[std::string(name)] = value;
    }
  }
}

}  // namespace

std::span<const Runtime> all_runtimes() { return kRuntimes; }

const Runtime* runtime_for(const Command& command, std::string_view name) {
  const auto* found = std::ranges::find_if(kRuntimes, [&](const Runtime& runtime) {
    return name.empty() ? is_program_of(runtime, command.words.front()) : runtime.name == name;
  });
  return found != kRuntimes.end() ? found : nullptr;
}

Command with_symbols(Command command, const Runtime* runtime, const fs::path& raw,
                     bool is_callgrind, Helpers& helpers) {
  const auto helper =
      runtime != nullptr && !runtime->helper.empty() ? helpers.find(runtime->helper) : fs::path();
  if (!helper) {
    throw Error(
        "{} is not installed with jitfix; build jitfix where {} and its headers are installed",
        runtime->helper, runtime->name);
  }
  const auto words_of = [&](std::string_view usual, std::string_view for_callgrind) {
    std::vector<std::string> words =
        split_words(is_callgrind && !for_callgrind.empty() ? for_callgrind : usual);
    for (std::string& word : words) {
      word = replace_all(replace_all(word, "{helper}", helper->native()), "{raw}", raw.native());
    }
    return words;
  };
  apply_settings(words_of(kForAnyCommand, {}), command);
  if (runtime == nullptr) return command;
  apply_settings(words_of(runtime->settings, runtime->callgrind_settings), command);
  const std::vector<std::string> switches =
      words_of(runtime->switches, runtime->callgrind_switches);
  if (const auto place = place_of_runtime(command, *runtime)) {
    command.words.insert(command.words.begin() + static_cast<std::ptrdiff_t>(*place + 1),
                         switches.begin(), switches.end());
  } else if (!runtime->switch_variable.empty()) {
    for (const std::string& word : switches) {
      command.add_to_variable(std::string(runtime->switch_variable), word, " ");
    }
  }
  return command;
}

}  // namespace jitfix::record
