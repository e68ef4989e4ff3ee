#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/file.h"

namespace jitfix::record {

/// A program to run. Its words never pass through a shell.
struct Command {
  /// As the program will see it. Empty if it is not set.
  std::string variable(const std::string& name) const;
  /// Keeps what the variable holds already, before `value`.
  void add_to_variable(const std::string& name, const std::string& value,
                       std::string_view separator);
  /// As it could be typed.
  std::string spelled() const;

  std::vector<std::string> words;
  std::map<std::string, std::string> environment = {};  ///< On top of jitfix's own.
};

/// Where a shell would find `name`.
std::optional<fs::path> find_program(const std::string& name);

}  // namespace jitfix::record
