#include "record/process.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "io/input.h"
#include "record/signal_relay.h"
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

pid_t fork_for(const Command& command) {
  const pid_t child = ::fork();
  if (child < 0) throw system_error(command.words.front(), "run");
  return child;
}

}  // namespace

Finished run(const Command& command, const std::function<void(ProcessId)>& before_start) {
  const HeldSignals signals;
  const SignalRelay relay(signals);
  const auto [ours, theirs] = socket_pair();
  const pid_t child = fork_for(command);
  ::close(child == 0 ? ours : theirs);
  if (char byte = 0; child == 0) {
    if (::read(theirs, &byte, 1) != 1) ::_exit(1);
    signals.restore();
    become(command);
  }
  try {
    before_start(static_cast<ProcessId>(child));
  } catch (const Error&) {
    ::close(ours);
    throw;
  }
  ::send(ours, "", 1, MSG_NOSIGNAL);
  ::close(ours);
  const int status = relay.wait_for(child);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {static_cast<ProcessId>(child), signal != 0 ? 128 + signal : WEXITSTATUS(status), signal};
}

Tool::Tool(const Command& command) {
  const auto [ours, theirs] = socket_pair();
  process_ = fork_for(command);
  if (process_ == 0) {
    ::setsid();
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGTERM, SIG_DFL);
    ::dup2(theirs, STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(output_.descriptor(), stream);
    become(command);
  }
  ::close(theirs);
  socket_ = ours;
}

bool Tool::ask(std::string_view question) const {
  std::array<char, 64> reply{};
  return ::send(socket_, question.data(), question.size(), MSG_NOSIGNAL) > 0 &&
         ::read(socket_, reply.data(), reply.size()) > 0;
}

void Tool::wait_at_most(std::optional<double> seconds) {
  const HeldSignals signals;
  const auto start = std::chrono::steady_clock::now();
  while (::waitpid(process_, nullptr, WNOHANG) == 0) {
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
    if (seconds && passed.count() >= *seconds) return;
    const int signal = signals.next(seconds ? std::optional(*seconds - passed.count()) : seconds);
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) return;
  }
  process_ = 0;
}

std::string Tool::wait() {
  if (process_ != 0) ::waitpid(std::exchange(process_, 0), nullptr, 0);
  ::close(std::exchange(socket_, -1));
  output_.seek(0);
  return std::string(Input(output_.duplicate("a tool's messages")).read_all());
}

std::string Tool::stop() {
  if (process_ != 0) ::kill(process_, SIGTERM);
  return wait();
}

bool is_running(ProcessId process) {
  const std::string state = status_of(process, "State:");
  return !state.empty() && !state.starts_with('Z') && !state.starts_with('X');
}

std::string status_of(ProcessId process, std::string_view key) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (std::string_view rest = line; take_prefix(rest, key)) return std::string(trim(rest));
  }
  return {};
}

}  // namespace jitfix::record
