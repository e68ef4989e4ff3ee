#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "record/command.h"
#include "support/address.h"

/// Child processes. They must be started before jitfix starts any thread.
namespace jitfix::record {

struct Finished {
  ProcessId process = 0;
  int status = 0;  ///< As a shell gives it: 128 and more for a signal.
  int signal = 0;  ///< The one that has ended it.
};

/// Runs the user's command with jitfix's streams, signal mask and ignored signals. jitfix outlives
/// a Ctrl-C, and passes on the signals that were sent to it alone. The process exists when
/// `before_start` is called, and runs the command only if that returns.
Finished run(const Command& command, const std::function<void(ProcessId)>& before_start);

/// A tool of jitfix's own, which neither the terminal nor the signals for the user's command reach.
class Tool {
 public:
  explicit Tool(const Command& command);
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;
  ~Tool() { stop(); }

  /// Writes to the tool's standard input, which is a socket, and waits for a reply there. False if
  /// the tool ends instead.
  bool ask(std::string_view question) const;
  /// Returns when the tool has ended, or the time has passed, or a signal asks jitfix to stop.
  void wait_at_most(std::optional<double> seconds);
  /// These two return all that it has printed.
  std::string wait();
  std::string stop();

 private:
  File output_ = File::in_memory();
  int socket_ = -1;
  pid_t process_ = 0;  ///< 0 once it has ended.
};

/// False for a process that has ended, even if its parent has not heard of that yet.
bool is_running(ProcessId process);

/// The value of a line of /proc/PID/status, or nothing.
std::string status_of(ProcessId process, std::string_view key);

}  // namespace jitfix::record
