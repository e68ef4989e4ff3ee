#include "record/attach.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <set>

#include "record/perf_recorder.h"
#include "record/symbol_files.h"

namespace jitfix::record {
namespace {

/// A running process, as /proc shows it.
struct Target {
  explicit Target(ProcessId its_id) : id(its_id), folder(fmt::format("/proc/{}", id)) {
    const std::vector<std::string> ids = split_words(status_of(id, "NSpid:"));
    own_id = ids.empty() ? id : parse_process_id(ids.back()).value_or(id);
    std::ifstream maps(folder / "maps");
    for (std::string line; std::getline(maps, line);) {
      if (contains(line, "/")) mapped.insert(line.substr(line.find('/')));
    }
    std::error_code ignored;
    program = fs::read_symlink(folder / "exe", ignored);
    working_directory = fs::read_symlink(folder / "cwd", ignored);
  }

  /// SIGQUIT, with which jcmd begins, ends a JVM that does not handle it.
  bool is_attachable_jvm() const {
    const auto handled = parse_hex(status_of(id, "SigCgt:")).value_or(0);
    std::error_code ignored;
    return std::ranges::count(mapped, "libjvm.so", &fs::path::filename) > 0 &&
           ((handled >> (SIGQUIT - 1) & 1) != 0 ||
            fs::exists(outside(fmt::format("/tmp/.java_pid{}", own_id)), ignored));
  }

  /// In a container, it has other paths than jitfix.
  fs::path outside(const fs::path& path) const {
    return is_running(id) ? folder / "root" / path.relative_path() : path;
  }

  ProcessId id;
  fs::path folder;
  ProcessId own_id = 0;  ///< As it sees itself.
  std::set<fs::path> mapped;
  fs::path program;
  fs::path working_directory;
};

void jcmd(const Target& target, const std::vector<std::string>& request) {
  auto program = find_program(target.program.parent_path() / "jcmd");
  if (!program) program = find_program("jcmd");
  if (!program) throw Error("jcmd, which comes with a JDK, is needed to attach to a JVM");
  Command command{{*program, std::to_string(target.id)}};
  command.words.insert(command.words.end(), request.begin(), request.end());
  Tool(command).wait();
}

/// Returns whether the agent is logging afterwards.
bool tell_agent(const Target& target, const RecordPlan& plan, std::string_view verb) {
  const auto agent = plan.helpers->find("libjitfix-java.so");
  if (!agent) return false;
  jcmd(target, {"JVMTI.agent_load", *agent, fmt::format("\"{}{}\"", verb, plan.raw().string())});
  return fs::exists(plan.raw() / fmt::format("jit-{}.ranges", target.own_id));
}

void copy_symbol_files(const Target& target, const fs::path& raw) {
  std::set<fs::path> folders = {"/tmp", target.working_directory};
  for (const fs::path& path : target.mapped) {
    if (process_of(path) == target.own_id) folders.insert(path.parent_path());
  }
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(target.outside(folder), ignored)) {
      if (process_of(entry) != target.own_id || entry.is_symlink() || !entry.is_regular_file()) {
        continue;
      }
      const std::string name =
          replace_all(entry.path().filename().native(), fmt::format("-{}.", target.own_id),
                      fmt::format("-{}.", target.id));
      fs::copy_file(entry, raw / name, fs::copy_options::skip_existing, ignored);
    }
  }
}

}  // namespace

void record_running_process(const RecordPlan& plan, Diagnostics& diagnostics) {
  const Target target(plan.options.process.value());
  const bool is_jvm = target.is_attachable_jvm();
  const bool has_agent = is_jvm && tell_agent(target, plan, "");
  try {
    PerfRecorder perf(plan.perf, target.id);
    perf.wait_at_most(plan.options.seconds);
    perf.stop(diagnostics);
  } catch (const Error&) {
    if (has_agent) tell_agent(target, plan, "stop:");
    throw;
  }
  if (has_agent) tell_agent(target, plan, "stop:");
  if (is_jvm && !has_agent) {
    jcmd(target, {"Compiler.perfmap"});
    diagnostics.warn(
        "the JVM could not load jitfix's agent, or write to the raw folder. Its perf map is used, "
        "which has no lines, and lists only the code that was there at the end");
  }
  copy_symbol_files(target, plan.raw());
}

}  // namespace jitfix::record
