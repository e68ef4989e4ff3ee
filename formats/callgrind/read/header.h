#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgrind/read/cost_line.h"
#include "support/address.h"
#include "symbolize/query.h"

namespace jitfix::callgrind {

/// What the `key: value` lines have said so far. A file may have several parts, each with a header.
struct Header {
  Layout layout;
  std::string creator;
  std::string command;
  std::optional<ProcessId> process;
  std::vector<std::string> descriptions;
  /// When the part ran. `desc: Trigger: Client Request: jitfix mark T` ends one before any code
  /// that was loaded after the time T had run.
  When when;
  Nanoseconds after_last_mark = 0;

  /// Takes in one line. Returns what is wrong with it, or nothing.
  std::string read(std::string_view line);
};

}  // namespace jitfix::callgrind
