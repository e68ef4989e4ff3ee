#include "symbols/v8_text.h"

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

std::string_view tier_prefix_of(std::string_view name) {
  take_until(name, ':');
  const std::size_t tier = name.starts_with('o') ? 1 : 0;
  if (tier >= name.size() || !contains("~^+*", name.substr(tier, 1))) return {};
  return name.substr(0, tier + (name.substr(tier + 1).starts_with('\'') ? 2 : 1));
}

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
