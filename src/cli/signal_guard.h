#pragma once

#include <atomic>
#include <csignal>
#include <thread>

#include "io/staging.h"

namespace jitfix::cli {

/// While it lives, a signal that would end the process removes all unfinished outputs first, and a
/// closed pipe or a file size limit is an ordinary write error. Create it before any other thread.
class SignalGuard {
 public:
  explicit SignalGuard(Staging& staging);
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;
  ~SignalGuard();

 private:
  void wait_for_signal(Staging& staging);

  sigset_t watched_{};
  std::atomic<bool> finished_ = false;
  std::thread watcher_;
};

}  // namespace jitfix::cli
