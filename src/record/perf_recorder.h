#pragma once

#include "record/process.h"
#include "support/diagnostics.h"

namespace jitfix::record {

/// `perf record`, attached to a process and to the children that it will have. As the command's
/// parent, perf would take the command's signals for its own, and answer them with SIGTERM.
class PerfRecorder {
 public:
  /// Returns once perf is recording. An Error, with perf's message, if it cannot.
  PerfRecorder(const std::vector<std::string>& words, ProcessId process);

  void wait_at_most(std::optional<double> seconds) { perf_.wait_at_most(seconds); }
  /// Tells of any samples that perf has lost.
  void stop(Diagnostics& diagnostics);

 private:
  Tool perf_;
};

}  // namespace jitfix::record
