#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>

namespace jitfix::record {

/// While it lives, the signals by which programs are controlled wait for jitfix to ask for them.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  /// Drops those that are still waiting.
  ~HeldSignals();

  /// Gives a child what jitfix was started with.
  void restore() const;
  /// The next signal, SIGCHLD among them. Not above 0 if none has come in time.
  int next(std::optional<double> seconds) const;

 private:
  sigset_t held_{};
  sigset_t mask_{};
  sighandler_t on_child_;
};

/// Passes on the signals that were sent to jitfix alone. One that was sent to the whole process
/// group, as by a terminal or by `timeout`, has reached the command already. Nothing in a signal
/// says which it is, so an idle process in the group is asked whether it has had it too.
class SignalRelay {
 public:
  explicit SignalRelay(const HeldSignals& signals);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  /// Returns the status that `waitpid` gives.
  int wait_for(pid_t child) const;

 private:
  bool has_reached_group(int signal) const;

  const HeldSignals& signals_;
  int socket_ = -1;
  pid_t idle_process_ = 0;
};

/// Two connected sockets that an exec closes.
std::pair<int, int> socket_pair();

}  // namespace jitfix::record
