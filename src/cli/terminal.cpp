#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "support/limits.h"
#include "support/text.h"
#include "symbolize/coverage.h"

namespace jitfix::cli {
namespace {

using namespace std::chrono_literals;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string_view locale = variable(name);
    if (!locale.empty()) return contains(locale, "UTF-8") || contains(locale, "utf8");
  }
  return false;
}

void write_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Terminal::Terminal()
    : is_interactive_(::isatty(STDERR_FILENO) != 0),
      has_colour_(is_interactive_ && variable("NO_COLOR").empty() && variable("TERM") != "dumb"),
      has_unicode_(locale_is_utf8()),
      next_progress_(Clock::now() + 500ms) {}

std::string Terminal::paint(Style style, std::string_view text) const {
  constexpr std::array kCodes = {"1", "2", "32", "1;33", "1;31"};
  if (!has_colour_) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(style)),
                     printable(text));
}

std::string Terminal::bar(double percent) const {
  constexpr long kWidth = 12;
  if (!is_interactive_) return {};
  const long filled = std::clamp(std::lround(percent / 100 * kWidth), 0L, kWidth);
  std::string blocks;
  for (long n = 0; n < filled; ++n) blocks += has_unicode_ ? "█" : "#";
  return paint(Style::kGood, blocks) +
         std::string(static_cast<std::size_t>(kWidth - filled + 1), ' ');
}

void Terminal::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (progress_width_ > 0) write_to_stderr(fmt::format("\r{:{}}\r", "", progress_width_));
  progress_width_ = 0;
  write_to_stderr(text);
}

void Terminal::say(Style style, std::string_view label, std::string_view message) {
  std::string text = fmt::format("jitfix: {} ", paint(style, fmt::format("{}:", label)));
  while (!message.empty()) text += printable(take_until(message, '\n')) + "\n";
  print(text);
}

void Terminal::show_progress(std::string_view name, std::uint64_t done, std::uint64_t total) {
  constexpr std::size_t kNameWidth = 50;
  if (!is_interactive_) return;
  const std::lock_guard lock(mutex_);
  if (Clock::now() < next_progress_) return;
  next_progress_ = Clock::now() + 100ms;
  const std::string line = fmt::format("{}: {}", printable(base_name(name).substr(0, kNameWidth)),
                                       total > 0 ? fmt::format("{:.0f}%", percent_of(done, total))
                                                 : fmt::format("{} MiB", done / limits::kMiB));
  progress_width_ = std::max(progress_width_, line.size());
  write_to_stderr(fmt::format("\r{:{}}", line, progress_width_));
}

}  // namespace jitfix::cli
