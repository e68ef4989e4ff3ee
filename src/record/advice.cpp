#include "record/advice.h"

#include <fmt/ranges.h>

#include <cstring>

#include "record/program_symbols.h"
#include "support/re2.h"

namespace jitfix::record {
namespace {

/// Each profiler spells out the paths of the programs and libraries that ran.
std::optional<fs::path> object_with_gdb_interface(const fs::path& profile) {
  RE2::Options bytes;
  bytes.set_encoding(RE2::Options::EncodingLatin1);
  const RE2 path_pattern(R"((/[ -~]+/[ -~]+)[\x00\n])", bytes);
  std::set<std::string> tried;
  for (Input input(profile); input.fill();) {
    re2::StringPiece rest = piece_of(input.window());
    for (std::string path; RE2::FindAndConsume(&rest, path_pattern, &path);) {
      if (tried.insert(path).second && has_symbol(path, {"__jit_debug_register_code"})) return path;
    }
    input.consume(input.window().size() - std::min<std::size_t>(rest.size(), PATH_MAX));
  }
  return std::nullopt;
}

std::set<const Runtime*> runtimes_in(const Events& events) {
  std::set<fs::path> programs;
  for (const auto& [process, own] : events) {
    for (const ProcessEvents::Program& program : own.programs) programs.insert(program.path);
  }
  std::set<const Runtime*> runtimes;
  for (const fs::path& program : programs) runtimes.insert(runtime_of(program.native()));
  runtimes.erase(nullptr);
  return runtimes;
}

bool has_changed_user(const Events& events) {
  return std::ranges::any_of(events, [](const auto& one) {
    return std::ranges::any_of(one.second.programs, [](const ProcessEvents::Program& program) {
      return matches_whole(program.path.filename().native(), "runuser|su|sudo|setpriv|gosu");
    });
  });
}

void explain_running(const RecordPlan& plan, const Events& events, Diagnostics& diagnostics) {
  std::vector<ProcessId> running;
  for (const auto& [process, own] : events) {
    if (is_running(process)) running.push_back(process);
  }
  if (running.empty()) return;
  diagnostics.warn(
      "the command has ended, but {} ({}) will go on, as a daemon does. {}; to record a daemon, "
      "keep "
      "it in the foreground, or use --pid",
      running.size() == 1 ? "a process" : "some processes", fmt::join(running, ", "),
      plan.profiler->kind == Profiler::Kind::kPerf ? "The profile ends with the command"
                                                   : "That work is in no profile");
}

}  // namespace

std::vector<std::string> advice_on_symbols(const RecordPlan& plan, const Events& events,
                                           const fs::path& profile) {
  if (plan.options.process) {
    return {
        "Apart from Java, a runtime writes symbols only if it was started with a switch, such as "
        "Node's --perf-prof; 'man jitfix-runtimes' lists them."};
  }
  std::vector<std::string> advice;
  for (const Runtime* runtime : runtimes_in(events)) {
    const std::vector<std::string> switches = switches_of(*runtime, plan.circumstances, {});
    const std::vector<std::string>& words = plan.switched.command.words;
    if (runtime->settings.empty() && !switches.empty() &&
        std::ranges::count(words, switches.back()) == 0) {
      advice.push_back(fmt::format(
          "{} takes no switch from the environment; add '{}' where your launcher starts it.",
          runtime->name, fmt::join(switches, " ")));
    }
  }
  if (has_changed_user(events)) {
    advice.emplace_back(
        "The command has changed its user, who may not write to the raw folder; run jitfix itself "
        "as that user.");
  }
  if (const auto object =
          plan.options.uses_gdb_jit ? std::nullopt : object_with_gdb_interface(profile)) {
    advice.push_back(fmt::format("{} has GDB's JIT interface; try again with --gdb-jit.",
                                 object->filename().string()));
  }
  return advice;
}

void explain_losses(const RecordPlan& plan, const Events& events, const Finished& finished,
                    const std::set<ProcessId>& without_profile, Diagnostics& diagnostics) {
  explain_running(plan, events, diagnostics);
  for (const ProcessId process : without_profile) {
    if (is_running(process)) continue;
    const bool is_killed = process == finished.process && finished.signal != 0;
    diagnostics.warn(
        "process {} has left no profile: {} writes one only as a program ends, and {}", process,
        plan.profiler->title,
        is_killed ? fmt::format("this one died at once ({})", ::strsignal(finished.signal))
                  : "this one was killed, called _exit, or could not write to the raw folder");
  }
  if (finished.signal != 0 && without_profile.empty()) {
    diagnostics.note("a signal has ended the command ({}); the profile covers the run until then",
                     ::strsignal(finished.signal));
  }
  if (finished.signal == 0 && finished.status != 0) {
    diagnostics.note(
        "the command has failed with status {}, so the profile may not show its real work",
        finished.status);
  }
  for (const Runtime* runtime : runtimes_in(events)) {
    if (plan.switched.left_out.contains(runtime)) {
      diagnostics.note("{}", plan.switched.left_out.at(runtime));
    }
    if (plan.perf.empty() || runtime == plan.runtime || !runtime->only_on_request) continue;
    diagnostics.note("{0} ran too; for its functions in the call stacks, pass --runtime {0}",
                     runtime->name);
  }
}

}  // namespace jitfix::record
