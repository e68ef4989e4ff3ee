#include "text/plain_line.h"

#include "support/log_line.h"
#include "support/text.h"

namespace jitfix::text {
namespace {

/// Removes and returns the colour codes that `raw` begins with.
std::string_view take_colours(std::string_view& raw) {
  const std::string_view codes = raw.substr(0, raw.size() - after_colours(raw).size());
  raw.remove_prefix(codes.size());
  return codes;
}

}  // namespace

void PlainLine::assign(std::string_view raw) {
  raw_ = raw;
  uncoloured_.clear();
  for (take_colours(raw); !raw.empty(); take_colours(raw)) {
    const std::string_view plain = raw.substr(0, raw.find('\x1b', 1));
    uncoloured_ += plain;
    raw.remove_prefix(plain.size());
  }
  std::string_view rest = uncoloured_;
  text_ = trim_right(undecorated(take_line(rest)));
}

std::string PlainLine::edited(std::span<const Edit> edits) const {
  std::string result;
  std::string_view rest = raw_;
  std::size_t passed = 0;
  const auto pass = [&](std::size_t end, bool keeps_text) {
    for (; passed < end; ++passed, rest.remove_prefix(1)) {
      result += take_colours(rest);
      if (keeps_text) result += rest.front();
    }
  };
  for (const auto& [part, replacement] : edits) {
    pass(offset_in(uncoloured_, part), true);
    if (!part.empty()) result += take_colours(rest);
    result += replacement;
    pass(passed + part.size(), false);
  }
  return result.append(rest);
}

}  // namespace jitfix::text
