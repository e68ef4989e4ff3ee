#include "cli/signal_guard.h"

#include <pthread.h>

namespace jitfix::cli {
namespace {

/// Wakes the watcher when the work is done. From anyone else it ends the process, as it would have.
constexpr int kWakeUp = SIGUSR2;

bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

SignalGuard::SignalGuard(Staging& staging) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigemptyset(&watched_);
  sigaddset(&watched_, kWakeUp);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGXCPU, SIGUSR1}) {
    if (!is_ignored(signal)) sigaddset(&watched_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &watched_, nullptr);
  watcher_ = std::thread([this, &staging] { wait_for_signal(staging); });
}

SignalGuard::~SignalGuard() {
  finished_ = true;
  pthread_kill(watcher_.native_handle(), kWakeUp);
  watcher_.join();
}

void SignalGuard::wait_for_signal(Staging& staging) {
  int signal = 0;
  sigwait(&watched_, &signal);
  if (finished_) return;
  staging.abandon();
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &watched_, nullptr);
  std::raise(signal);
}

}  // namespace jitfix::cli
