#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace jitfix {

/// What the user should hear about work that did not fail. Repeated messages are kept once.
class Diagnostics {
 public:
  /// The result may be incomplete or misleading. `--strict` makes this an error.
  template <typename... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    add(warnings_, fmt::format(format, std::forward<Args>(args)...));
  }

  /// The result is sound, and there is something to know about it.
  template <typename... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    add(notes_, fmt::format(format, std::forward<Args>(args)...));
  }

  void append(const Diagnostics& other) {
    warnings_.insert(warnings_.end(), other.warnings_.begin(), other.warnings_.end());
    notes_.insert(notes_.end(), other.notes_.begin(), other.notes_.end());
  }

  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  static void add(std::vector<std::string>& messages, std::string message) {
    if (std::find(messages.begin(), messages.end(), message) == messages.end()) {
      messages.push_back(std::move(message));
    }
  }

  std::vector<std::string> warnings_;
  std::vector<std::string> notes_;
};

}  // namespace jitfix
