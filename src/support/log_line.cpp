#include "support/log_line.h"

#include "support/text.h"

namespace jitfix {
namespace {

constexpr std::string_view kEscape = "\x1b[";

/// In `pattern`, `9` stands for any digit.
bool begins_like(std::string_view text, std::string_view pattern) {
  if (text.size() < pattern.size()) return false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '9' ? !is_digit(text[at]) : text[at] != pattern[at]) return false;
  }
  return true;
}

std::string_view after_time_stamp(std::string_view line) {
  std::string_view rest = line;
  take_prefix(rest, "[");
  if (begins_like(rest, "9999-99-99T") || begins_like(rest, "9999-99-99 ")) rest.remove_prefix(11);
  if (!begins_like(rest, "99:99:99")) return line;
  rest.remove_prefix(std::min(rest.find_first_not_of("0123456789:.,+-Z]"), rest.size()));
  take_prefix(rest, " ");
  return rest;
}

std::string_view without_closing_colours(std::string_view line) {
  while (line.ends_with('m') || line.ends_with('K')) {
    const std::size_t code = line.rfind(kEscape);
    if (code == std::string_view::npos || !after_colours(line.substr(code)).empty()) break;
    line = line.substr(0, code);
  }
  return line;
}

}  // namespace

std::string_view after_colours(std::string_view text) {
  while (text.size() > kEscape.size() && take_prefix(text, kEscape)) {
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;"), text.size() - 1) + 1);
  }
  return text;
}

std::string_view undecorated(std::string_view line) {
  return without_closing_colours(after_colours(after_time_stamp(after_colours(line))));
}

}  // namespace jitfix
