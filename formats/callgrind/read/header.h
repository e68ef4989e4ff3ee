#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgrind/read/cost_line.h"
#include "support/address.h"

namespace jitfix::callgrind {

/// What the `key: value` lines have said so far. A file may have several parts, each with a header.
struct Header {
  Layout layout;
  std::string creator;
  std::string command;
  std::optional<ProcessId> process;
  std::vector<std::string> descriptions;

  /// Takes in one line. Returns what is wrong with it, or nothing.
  std::string read(std::string_view line);
};

}  // namespace jitfix::callgrind
