#include "record/signal_relay.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "io/file.h"

namespace jitfix::record {
namespace {

int wait_for_signal(const sigset_t& signals, double seconds) {
  const timespec time{static_cast<time_t>(seconds), std::lround(std::fmod(seconds, 1) * 999e6)};
  return ::sigtimedwait(&signals, nullptr, &time);
}

[[noreturn]] void answer_questions(int socket) {
  // A service manager signals the processes of a group one after another.
  constexpr double kLongestDelay = 0.02;
  // If this helper were called jitfix, `killall jitfix` would look like a signal to the whole
  // group.
  ::prctl(PR_SET_NAME, "(signals)");
  for (int signal = 0; ::read(socket, &signal, sizeof signal) > 0;) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const bool has_come = wait_for_signal(one, kLongestDelay) == signal;
    ::send(socket, &has_come, sizeof has_come, MSG_NOSIGNAL);
  }
  ::_exit(0);
}

}  // namespace

std::pair<int, int> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_error("a socket", "create");
  }
  return {ends[0], ends[1]};
}

// While SIGCHLD is ignored, a child leaves no status.
HeldSignals::HeldSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
  sigfillset(&held_);
  // These stop and continue jitfix together with the command, or are about jitfix itself.
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigdelset(&held_, signal);
  }
  ::sigprocmask(SIG_BLOCK, &held_, &mask_);
}

HeldSignals::~HeldSignals() {
  while (next(0) > 0) {
  }
  restore();
}

void HeldSignals::restore() const {
  std::signal(SIGCHLD, on_child_);
  ::sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

int HeldSignals::next(std::optional<double> seconds) const {
  return seconds ? wait_for_signal(held_, *seconds) : ::sigwaitinfo(&held_, nullptr);
}

SignalRelay::SignalRelay(const HeldSignals& signals) : signals_(signals) {
  const auto [ours, theirs] = socket_pair();
  socket_ = ours;
  idle_process_ = ::fork();
  ::close(idle_process_ == 0 ? ours : theirs);
  if (idle_process_ == 0) answer_questions(theirs);
}

SignalRelay::~SignalRelay() {
  ::close(socket_);
  if (idle_process_ <= 0) return;
  ::kill(idle_process_, SIGKILL);
  ::waitpid(idle_process_, nullptr, 0);
}

bool SignalRelay::has_reached_group(int signal) const {
  bool has_come = false;
  return ::send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         ::read(socket_, &has_come, sizeof has_come) > 0 && has_come;
}

int SignalRelay::wait_for(pid_t child) const {
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    const int signal = signals_.next(std::nullopt);
    if (signal <= 0 || signal == SIGCHLD) continue;
    if (!has_reached_group(signal) || ::getpgid(child) != ::getpgrp()) ::kill(child, signal);
  }
  return status;
}

}  // namespace jitfix::record
