#include "support/log_line.h"

#include "support/re2.h"
#include "support/text.h"

namespace jitfix {
namespace {

constexpr std::string_view kEscape = "\x1b[";

std::string_view after_time_stamp(std::string_view line) {
  // Most lines are spared the pattern.
  if (line.empty() || (line.front() != '[' && !is_digit(line.front()))) return line;
  static const RE2 kStamp(R"(\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[-\d:.,+Z\]]* ?)",
                          RE2::Latin1);
  re2::StringPiece rest = piece_of(line);
  RE2::Consume(&rest, kStamp);
  return view_of(rest);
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
