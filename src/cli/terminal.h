#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace jitfix::cli {

/// Standard error. Colour, bars and progress appear only if it is a terminal.
class Terminal {
 public:
  enum class Style { kBold, kDim, kGood, kWarning, kError };

  Terminal();

  /// `text` with control characters escaped, and coloured if colour is wanted.
  std::string paint(Style style, std::string_view text) const;
  /// A bar for a share from 0 to 100, with a space after it; empty without a terminal.
  std::string bar(double percent) const;

  void print(std::string_view text);
  /// Prints `jitfix: LABEL: message`, with control characters escaped.
  void say(Style style, std::string_view label, std::string_view message);
  void note(std::string_view message) { say(Style::kBold, "note", message); }
  void warn(std::string_view message) { say(Style::kWarning, "warning", message); }
  void error(std::string_view message) { say(Style::kError, "error", message); }
  /// Shows how far a file has been read, once the work has taken a noticeable time.
  void show_progress(std::string_view name, std::uint64_t done, std::uint64_t total);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_interactive_;
  bool has_colour_;
  bool has_unicode_;
  std::mutex mutex_;
  Clock::time_point next_progress_;
  std::size_t progress_width_ = 0;
};

}  // namespace jitfix::cli
