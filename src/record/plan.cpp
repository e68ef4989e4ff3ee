#include "record/plan.h"

#include <unistd.h>

#include <algorithm>

#include "record/process.h"
#include "record/program_symbols.h"
#include "run/tasks.h"
#include "support/re2.h"

namespace jitfix::record {
namespace {

using Kind = Profiler::Kind;

/// A prefix, because KCachegrind adds up all files whose names begin like the one it is given.
fs::path unused_folder(const fs::path& output) {
  const fs::path place = resolved(output);
  for (int number = 1;; ++number) {
    fs::path folder =
        place.parent_path() / fmt::format("raw{}.{}", number > 1 ? std::to_string(number) : "",
                                          place.filename().string());
    if (std::error_code ignored; !fs::exists(fs::symlink_status(folder, ignored))) return folder;
  }
}

std::string tools_that_convert_to(std::string_view format) {
  std::string tools;
  for (const Profiler& profiler : all_profilers()) {
    if (profiler.converts_to == format) {
      tools.append(tools.empty() ? "" : " or ").append(profiler.name);
    }
  }
  return tools;
}

void check_options(const RecordOptions& options, const Profiler& profiler, const Request& request) {
  if (options.process && profiler.kind != Kind::kPerf) {
    throw UsageError("only perf can record a process that runs already; leave out --tool");
  }
  if (options.uses_gdb_jit && profiler.kind == Kind::kLibrary) {
    throw UsageError("--gdb-jit needs --tool callgrind or perf");
  }
  if (const std::string& to = request.format_options.to;
      !to.empty() && to != profiler.converts_to) {
    throw UsageError("--to {} needs --tool {}", to, tools_that_convert_to(to));
  }
  for (const std::string& option : options.tool_options) {
    if (matches_whole(option, RE2(piece_of(profiler.output_options)))) {
      throw UsageError("--tool-option {}: jitfix would not find the profile; use -o", option);
    }
    if (profiler.kind == Kind::kLibrary && !matches_part(option, R"(^\w+=)")) {
      throw UsageError("--tool-option {}: gperftools takes only variables, as NAME=VALUE", option);
    }
  }
}

void check_command(const RecordOptions& options, const Profiler& profiler) {
  if (options.process) {
    if (is_running(*options.process)) return;
    throw Error("--pid {}: there is no such process", *options.process);
  }
  const std::string& first = options.command.front();
  const auto program = find_program(first);
  if (!program) {
    throw Error("{}: {}", first,
                contains(first, "/") && ::access(first.c_str(), F_OK) == 0
                    ? "is not an executable file"
                    : "there is no such command");
  }
  if (!profiler.can_run_sanitizers &&
      has_symbol(*program, {"__asan_init", "__tsan_init", "__msan_init"})) {
    throw Error("{}: was built with a sanitizer, which cannot run under {}; use --tool perf", first,
                profiler.title);
  }
}

void check_output(const fs::path& path, const std::vector<std::string>& command,
                  bool makes_folder) {
  if (is_stream_path(path)) return;
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    throw UsageError("{}: is a folder; name a file", path.string());
  }
  for (const std::string& word : command) {
    const fs::path named = &word == &command.front() ? find_program(word).value() : fs::path(word);
    const std::string value = word.substr(word.find('=') + 1);
    const bool is_value = value != word && !value.empty() && same_file(value, path);
    if (is_value || (!named.empty() && same_file(named, path))) {
      throw UsageError(
          "{}: the output would replace a file that the command names; choose another with -o",
          path.string());
    }
  }
  check_can_create(path, makes_folder);
}

void check_outputs(const RecordPlan& plan, const Request& request) {
  const RecordOptions& options = plan.options;
  if (!options.output) refuse_link(plan.output);
  if (is_stream_path(plan.output) || plan.output.empty()) {
    throw UsageError("record needs a file for -o: the command keeps its own standard output");
  }
  // This refuses outputs that would replace an input, or each other.
  Request one_output = request;
  one_output.output_directory.reset();
  plan_tasks({""}, plan.output, options.report, one_output);
  check_output(plan.output, options.command, request.output_directory.has_value());
  if (options.report) check_output(*options.report, options.command, true);
  if (const auto& elf = request.format_options.emit_elf) check_output(*elf, options.command, false);
}

void preload(RecordPlan& plan, std::string_view helper) {
  const auto library = plan.helpers->find(helper);
  if (!library) throw Error("{}", Helpers::absence_of(helper));
  plan.switched.command.add_to_variable("LD_PRELOAD", *library, ":");
}

void add_libraries(RecordPlan& plan) {
  Command& command = plan.switched.command;
  command.environment["JITFIX_RECORDING"] = plan.raw();
  // GCC's AddressSanitizer otherwise refuses to start behind a preloaded library.
  command.add_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0", ":");
  preload(plan, "libjitfix-marks.so");
  if (plan.options.uses_gdb_jit) preload(plan, "libjitfix-gdb.so");
  if (plan.profiler->kind != Kind::kLibrary) return;
  // Libraries are started from the last to the first.
  preload(plan, "libjitfix-gperftools.so");
  command.add_to_variable("LD_PRELOAD", std::string(plan.profiler->command), ":");
  command.environment["JITFIX_TOOL"] = plan.profiler->name;
  if (command.variable("PERFTOOLS_VERBOSE").empty()) {
    command.environment["PERFTOOLS_VERBOSE"] = "-1";
  }
  for (std::string_view value : plan.options.tool_options) {
    const std::string name(take_until(value, '='));
    command.environment[name] = value;
  }
}

std::vector<std::string> perf_options(const RecordPlan& plan) {
  const std::vector<std::string>& given = plan.options.tool_options;
  std::vector<std::string> options =
      split_words(plan.runtime != nullptr ? plan.runtime->perf_options : "");
  // perf refuses a frequency together with a period.
  if (std::ranges::any_of(given,
                          [](const auto& one) { return matches_part(one, "^(-c|--count)"); })) {
    std::erase_if(options, [](const std::string& one) { return one.starts_with("-F"); });
  }
  // Some kernels refuse other users any request for the kernel's frames.
  if (::geteuid() != 0) options.emplace_back("--user-callchains");
  options.insert(options.end(), given.begin(), given.end());
  return options;
}

}  // namespace

std::string RecordPlan::title() const {
  if (options.process) return fmt::format("process {} with {}", *options.process, profiler->title);
  const std::string_view program = base_name(options.command.front());
  if (runtime == nullptr || runtime == runtime_of(program)) {
    return fmt::format("{} with {}", program, profiler->title);
  }
  return fmt::format("{}, started by {}, with {}", runtime->name, program, profiler->title);
}

std::string RecordPlan::spelled() const {
  if (perf.empty()) return switched.command.spelled();
  if (options.process) return fmt::format("{} -p {}", Command{perf}.spelled(), *options.process);
  return fmt::format("{} & {} -p $!", switched.command.spelled(), Command{perf}.spelled());
}

RecordPlan plan_recording(const RecordOptions& options, const Request& request) {
  const std::string usual_tool = options.process ? "perf" : "callgrind";
  const Profiler& profiler = *std::ranges::find(
      all_profilers(), options.tool.empty() ? usual_tool : options.tool, &Profiler::name);
  check_options(options, profiler, request);
  check_command(options, profiler);
  check_installed(profiler);
  RecordPlan plan{options, &profiler};
  plan.output =
      options.output.value_or(request.output_directory.value_or("") / profiler.default_output);
  check_outputs(plan, request);
  plan.circumstances = {profiler.kind, options.uses_gdb_jit, unused_folder(plan.output)};
  if (!options.process) {
    plan.runtime = runtime_for({options.command}, options.runtime);
    plan.switched =
        with_symbols({options.command}, plan.runtime, plan.circumstances, *plan.helpers);
    add_libraries(plan);
  }
  if (profiler.kind == Kind::kPerf) plan.perf = words_of(profiler, plan.raw(), perf_options(plan));
  if (profiler.kind == Kind::kValgrind) {
    const std::vector<std::string> prefix = words_of(profiler, plan.raw(), options.tool_options);
    std::vector<std::string>& words = plan.switched.command.words;
    words.insert(words.begin(), prefix.begin(), prefix.end());
  }
  return plan;
}

}  // namespace jitfix::record
