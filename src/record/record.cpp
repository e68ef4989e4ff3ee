#include "record/record.h"

#include <algorithm>

#include "io/line_reader.h"
#include "record/symbol_files.h"
#include "run/tasks.h"

namespace jitfix::record {
namespace {

constexpr std::string_view kProcessList = "processes";

/// A prefix, because KCachegrind adds up all files whose names begin like the one it is given.
fs::path with_prefix(const std::string& prefix, const fs::path& path) {
  return path.parent_path() / (prefix + path.filename().string());
}

fs::path unused_folder(const fs::path& output) {
  fs::path folder = with_prefix("raw.", resolved(output));
  for (int number = 2; fs::exists(fs::symlink_status(folder)); ++number) {
    folder = with_prefix(fmt::format("raw{}.", number), resolved(output));
  }
  return folder;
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

void add_marks(RecordPlan& plan) {
  const auto library = plan.helpers->find("libjitfix-marks.so");
  if (!library) return;
  plan.command.add_to_variable("LD_PRELOAD", *library, ":");
  plan.command.environment["JITFIX_PROCESSES"] = plan.raw / kProcessList;
  if (plan.profiler->has_parts && (plan.runtime == nullptr || !plan.runtime->logs_late)) {
    plan.command.environment["JITFIX_MARKS"] = "1";
  }
}

std::set<ProcessId> take_process_list(const fs::path& raw) {
  std::set<ProcessId> processes;
  Input list(raw / kProcessList);
  for (LineReader lines(list); lines.next();) {
    processes.insert(parse_process_id(lines.text()).value_or(0));
  }
  processes.erase(0);
  fs::remove(raw / kProcessList);
  return processes;
}

/// The value of a line among the first of a Callgrind profile.
std::string header_value(const fs::path& profile, std::string_view key) {
  constexpr std::uint64_t kHeaderLines = 30;
  Input input(profile);
  for (LineReader lines(input); lines.next() && lines.number() < kHeaderLines;) {
    if (std::string_view line = lines.text(); take_prefix(line, key)) return std::string(line);
  }
  return {};
}

/// The process with symbols that `process` is a fork of: one that has the same command line.
std::optional<ProcessId> parent_of(ProcessId process, const std::map<ProcessId, fs::path>& profiles,
                                   const std::set<ProcessId>& with_symbols) {
  const std::string command = header_value(profiles.at(process), "cmd:");
  for (const auto& [other, profile] : profiles) {
    if (with_symbols.contains(other) && header_value(profile, "cmd:") == command) return other;
  }
  return std::nullopt;
}

/// The output's own name goes to the first process, unless that only started the one with the JIT.
void add_requests(const RecordPlan& plan, Request request,
                  const std::map<ProcessId, fs::path>& profiles,
                  const std::set<ProcessId>& with_symbols, ProcessId main, Recorded& recorded) {
  const auto first_jit = std::ranges::find_if(
      profiles, [&](const auto& one) { return with_symbols.contains(one.first); });
  if (!with_symbols.contains(main) && first_jit != profiles.end()) main = first_jit->first;
  if (!profiles.contains(main)) main = profiles.begin()->first;
  request.format_options.merge_parts = plan.profiler->has_parts;
  std::size_t left_out = 0;
  for (const auto& [process, profile] : profiles) {
    Request one = request;
    one.tasks = {{profile, process == main
                               ? plan.output
                               : with_prefix(fmt::format("{}.", process), plan.output)}};
    const bool has_own = process == main || with_symbols.contains(process);
    const auto parent = has_own || !plan.profiler->has_parts
                            ? std::nullopt
                            : parent_of(process, profiles, with_symbols);
    if (!has_own && !parent) {
      ++left_out;
      continue;
    }
    one.tasks.front().parent = parent;
    if (process != main) one.format_options.emit_elf.reset();
    recorded.requests.insert(process == main ? recorded.requests.begin() : recorded.requests.end(),
                             std::move(one));
  }
  if (left_out > 0) {
    recorded.diagnostics.note(
        "{} of processes without JIT symbols stay as they are, in the raw folder",
        counted(left_out, "profile"));
  }
}

}  // namespace

RecordPlan plan_recording(const RecordOptions& options, const Request& request) {
  if (!find_program(options.command.front())) {
    throw Error("{}: there is no such command", options.command.front());
  }
  RecordPlan plan;
  plan.profiler = &*std::ranges::find(all_profilers(), options.tool, &Profiler::name);
  plan.runtime = runtime_for({options.command}, options.runtime);
  plan.output = options.output.value_or(request.output_directory.value_or("") /
                                        plan.profiler->default_output);
  if (!options.output) refuse_link(plan.output);
  if (is_stream_path(plan.output) || fs::is_directory(plan.output)) {
    throw UsageError("record needs a file for -o: the command keeps its own standard output");
  }
  if (const std::string& to = request.format_options.to;
      !to.empty() && to != plan.profiler->converts_to) {
    throw UsageError("--to {} needs --tool {}", to, tools_that_convert_to(to));
  }
  plan.raw = unused_folder(plan.output);
  plan.command = under(*plan.profiler,
                       with_symbols({options.command}, plan.runtime, plan.raw,
                                    plan.profiler->has_parts, *plan.helpers),
                       plan.raw);
  add_marks(plan);
  return plan;
}

Recorded record(const RecordPlan& plan, const Request& request) {
  if (::mkdir(plan.raw.c_str(), ACCESSPERMS) != 0) throw system_error(plan.raw.string(), "create");
  File::create(plan.raw / kProcessList, plan.raw);
  const fs::file_time_type start = fs::last_write_time(plan.raw / kProcessList);
  const Finished finished = run(plan.command);

  Recorded recorded{finished.status, {}, {}};
  const std::map<ProcessId, fs::path> profiles =
      collect_profiles(*plan.profiler, plan.raw, finished.process);
  std::set<ProcessId> processes = take_process_list(plan.raw);
  for (const auto& [process, profile] : profiles) processes.insert(process);
  if (plan.runtime != nullptr && !plan.runtime->log_pattern.empty()) {
    convert_logs(plan.raw, plan.runtime->log_pattern, recorded.diagnostics);
  }
  const std::set<ProcessId> with_symbols = collect_symbol_files(plan.raw, processes, start);
  if (profiles.empty()) return recorded;
  recorded.diagnostics.note("the raw recording and its symbols are in {}", plan.raw.string());
  add_requests(plan, request, profiles, with_symbols, finished.process, recorded);
  return recorded;
}

}  // namespace jitfix::record
