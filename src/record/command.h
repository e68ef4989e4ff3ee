#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/file.h"
#include "support/address.h"

namespace jitfix::record {

/// A program to run. Its words never pass through a shell.
struct Command {
  /// Keeps what the variable holds already, before `value`.
  void add_to_variable(const std::string& name, const std::string& value,
                       std::string_view separator);
  /// As it could be typed.
  std::string spelled() const;

  std::vector<std::string> words;
  std::map<std::string, std::string> environment = {};  ///< On top of jitfix's own.
};

struct Finished {
  ProcessId process = 0;
  int status = 0;  ///< As a shell gives it: 128 and more for a signal.
};

/// Runs it with jitfix's streams, signal mask and ignored signals. jitfix itself outlives a Ctrl-C,
/// and passes on the signals that were sent to it alone. Call it before any thread is started.
Finished run(const Command& command);

/// Where a shell would find `name`.
std::optional<fs::path> find_program(const std::string& name);

}  // namespace jitfix::record
