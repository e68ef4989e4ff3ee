#include "record/command.h"

#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "support/text.h"

namespace jitfix::record {
namespace {

[[noreturn]] void become(const Command& command) {
  for (const auto& [name, value] : command.environment) ::setenv(name.c_str(), value.c_str(), 1);
  std::vector<std::string> words = command.words;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  ::execvp(arguments.front(), arguments.data());
  fmt::print(stderr, "jitfix: error: {}\n", printable(system_error(words.front(), "run").what()));
  ::_exit(126);
}

int wait_for(pid_t child, const sigset_t& signals) {
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    // What comes from the terminal has reached the command already.
    if (::sigwaitinfo(&signals, &info) != SIGCHLD && info.si_signo != 0 &&
        info.si_code <= SI_USER) {
      ::kill(child, info.si_signo);
    }
  }
  for (const timespec now{}; ::sigtimedwait(&signals, nullptr, &now) > 0;) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

void Command::add_to_variable(const std::string& name, const std::string& value,
                              std::string_view separator) {
  const char* inherited = std::getenv(name.c_str());
  std::string& whole =
      environment.try_emplace(name, inherited != nullptr ? inherited : "").first->second;
  whole.append(whole.empty() ? "" : separator).append(value);
}

std::string Command::spelled() const {
  std::vector<std::string> parts;
  parts.reserve(environment.size() + words.size());
  for (const auto& [name, value] : environment) parts.push_back(name + "=" + shell_word(value));
  for (const std::string& word : words) parts.push_back(shell_word(word));
  return fmt::to_string(fmt::join(parts, " "));
}

Finished run(const Command& command) {
  sigset_t signals;
  sigset_t mask;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) {
    sigaddset(&signals, signal);
  }
  ::sigprocmask(SIG_BLOCK, &signals, &mask);
  // While this one is ignored, a child leaves no status.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = ::fork();
  const int status = child > 0 ? wait_for(child, signals) : 0;
  std::signal(SIGCHLD, on_child);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  if (child == 0) become(command);
  if (child < 0) throw system_error(command.words.front(), "run");
  return {static_cast<ProcessId>(child), status};
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto can_run = [](const fs::path& path) {
    return ::access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path);
  };
  if (contains(name, "/")) return can_run(name) ? std::optional<fs::path>(name) : std::nullopt;
  const char* variable = std::getenv("PATH");
  for (std::string_view folders = variable != nullptr ? variable : "/bin:/usr/bin";
       !folders.empty();) {
    const fs::path path = fs::path(take_until(folders, ':')) / name;
    if (can_run(path)) return path;
  }
  return std::nullopt;
}

}  // namespace jitfix::record
