#include "record/attach.h"

#include <unistd.h>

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
    const std::vector<std::string> users = split_words(status_of(id, "Uid:"));
    owner = users.empty() ? 0 : parse_decimal(users.back()).value_or(0);
    started = start_time();
    std::error_code ignored;
    program = fs::read_symlink(folder / "exe", ignored);
    working_directory = fs::read_symlink(folder / "cwd", ignored);
  }

  /// jcmd begins with SIGQUIT, at which any other JVM prints its threads, or ends.
  bool is_attachable_jvm() const {
    const bool handles_quit =
        (parse_hex(status_of(id, "SigCgt:")).value_or(0) >> (SIGQUIT - 1) & 1) != 0;
    return std::ranges::count(mapped, "libjvm.so", &fs::path::filename) > 0 &&
           !contains(text_of("cmdline") + text_of("environ"), "-XX:+DisableAttachMechanism") &&
           (handles_quit || has_answered_jcmd());
  }

  bool has_answered_jcmd() const {
    return ::access(outside(fmt::format("/tmp/.java_pid{}", own_id)).c_str(), F_OK) == 0;
  }

  /// Process ids are reused, and files in /tmp linger.
  bool may_have_written(const fs::path& path) const {
    struct stat file {};
    return process_of(path) == own_id && ::lstat(path.c_str(), &file) == 0 &&
           S_ISREG(file.st_mode) && (file.st_uid == owner || file.st_uid == 0) &&
           file.st_mtime >= started;
  }

  std::string text_of(const char* name) const {
    std::ifstream file(folder / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  /// To the second, and rather too early than too late.
  time_t start_time() const {
    constexpr std::size_t kStartField = 19;  // Counted from the end of the name.
    const std::string fields = text_of("stat");
    const std::vector<std::string> words = split_words(fields.substr(fields.rfind(')') + 1));
    const auto ticks =
        words.size() > kStartField ? parse_decimal(words[kStartField]) : std::nullopt;
    timespec since_boot{};
    ::clock_gettime(CLOCK_BOOTTIME, &since_boot);
    return std::time(nullptr) - since_boot.tv_sec +
           static_cast<time_t>(ticks.value_or(0)) / ::sysconf(_SC_CLK_TCK) - 2;
  }

  /// In a container, it has other paths than jitfix.
  fs::path outside(const fs::path& path) const {
    return is_running(id) ? folder / "root" / path.relative_path() : path;
  }

  ProcessId id;
  fs::path folder;
  ProcessId own_id = 0;  ///< As it sees itself.
  std::uint64_t owner = 0;
  time_t started = 0;
  std::set<fs::path> mapped;
  fs::path program;
  fs::path working_directory;
};

void jcmd(const Target& target, const std::vector<std::string>& request) {
  auto program = find_program(target.program.parent_path() / "jcmd");
  if (!program) program = find_program("jcmd");
  if (!program) {
    throw Error("jcmd, which comes with a JDK, is needed to attach to a JVM; put it on the PATH");
  }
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
      if (!target.may_have_written(entry)) continue;
      const std::string name =
          replace_all(entry.path().filename().native(), fmt::format("-{}.", target.own_id),
                      fmt::format("-{}.", target.id));
      fs::copy_file(entry, raw / name, fs::copy_options::skip_existing, ignored);
    }
  }
}

void warn_of_missing_agent(const Target& target, const RecordPlan& plan, Diagnostics& diagnostics) {
  diagnostics.warn(
      "the JVM could not load jitfix's agent, or write to the raw folder. {}",
      fs::exists(plan.raw() / fmt::format("perf-{}.map", target.id))
          ? "Its perf map is used, which has no lines, and lists only the code that was there at "
            "the end"
          : "It wrote no perf map either, which takes Java 16. Start it under 'jitfix record'");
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
  const bool needs_map = is_jvm && !has_agent && target.has_answered_jcmd();
  if (needs_map) jcmd(target, {"Compiler.perfmap"});
  copy_symbol_files(target, plan.raw());
  if (needs_map) warn_of_missing_agent(target, plan, diagnostics);
}

}  // namespace jitfix::record
