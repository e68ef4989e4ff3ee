#include "symbols/v8_text.h"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>
#include <iterator>

#include "support/text.h"

namespace jitfix::symbols {
namespace {

/// Removes the escape that `text` begins with, and returns its unit.
std::uint32_t take_escape(std::string_view& text) {
  const char kind = text.size() > 1 ? text[1] : '\0';
  const std::size_t digits = kind == 'x' ? 2 : (kind == 'u' ? 4 : 0);
  if (const auto unit = digits > 0 && text.size() >= 2 + digits ? parse_hex(text.substr(2, digits))
                                                                : std::nullopt) {
    text.remove_prefix(2 + digits);
    return static_cast<std::uint32_t>(*unit);
  }
  text.remove_prefix(kind == 'n' || kind == '\\' ? 2 : 1);
  return kind == 'n' ? '\n' : '\\';
}

}  // namespace

std::string unescaped(std::string_view text) {
  std::string result;
  for (std::size_t plain = 0; (plain = text.find('\\')) != std::string_view::npos;) {
    result += text.substr(0, plain);
    text.remove_prefix(plain);
    std::uint32_t code = take_escape(text);
    if (code >> 10 == 0xd800 >> 10 && text.starts_with("\\u")) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (take_escape(text) & 0x3ff));
    }
    boost::locale::utf::utf_traits<char>::encode(code, std::back_inserter(result));
  }
  return result.append(text);
}

std::string_view last_directive_in(std::string_view script, std::string_view key,
                                   std::string_view newline) {
  while (!script.empty()) {
    const std::size_t end = script.rfind(newline);
    std::string_view line = script.substr(end == std::string_view::npos ? 0 : end + newline.size());
    script = script.substr(0, end == std::string_view::npos ? 0 : end);
    if (line.ends_with("\\x0d") || line.ends_with("\\x0D")) line.remove_suffix(4);
    line = trim(line);
    if (const std::size_t at = line.rfind(fmt::format(" {}=", key)); at != std::string_view::npos) {
      const std::string_view value = line.substr(at + key.size() + 2);
      const bool is_comment =
          line.substr(0, at).ends_with("//#") || line.substr(0, at).ends_with("//@");
      if (is_comment && value.find_first_of("\"'` \t") == std::string_view::npos) return value;
    }
    // A loader may have put the script into a function.
    if (!line.starts_with("//") && line.find_first_not_of("}]);") != std::string_view::npos) break;
  }
  return {};
}

std::vector<std::uint32_t> line_starts_in(std::string_view source) {
  std::vector<std::uint32_t> starts;
  std::uint32_t units = 0;
  for (std::size_t plain = 0; (plain = source.find('\\')) != std::string_view::npos;) {
    source.remove_prefix(plain);
    units += static_cast<std::uint32_t>(plain) + 1;
    const std::uint32_t unit = take_escape(source);
    if (unit == '\n' || unit == 0x2028 || unit == 0x2029 ||
        (unit == '\r' && !source.starts_with("\\n"))) {
      starts.push_back(units);
    }
  }
  return starts;
}

}  // namespace jitfix::symbols
