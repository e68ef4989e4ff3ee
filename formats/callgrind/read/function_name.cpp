#include "callgrind/read/function_name.h"

#include "support/text.h"

namespace jitfix::callgrind {

FunctionName::FunctionName(std::string_view text)
    : head(text.substr(0, text.find('\''))),
      callers(text.substr(head.size())),
      entry(address_in(head)) {
  const std::string_view first = callers.substr(0, callers.find('\'', 1));
  if (!first.empty() && parse_decimal(first.substr(1))) {
    level = first;
    callers.remove_prefix(first.size());
  }
}

std::string as_head(std::string_view name, std::string_view suffix) {
  std::string text = replace_all(name, "'0x", "\\x270x");
  text += suffix;
  const bool looks_mangled = text.starts_with('(') &&
                             text.find_first_not_of("0123456789()'") == std::string::npos &&
                             contains(text, "'");
  return looks_mangled ? "jit:" + text : std::move(text);
}

std::string as_caller(std::string_view name) {
  return as_head(name).insert(0, address_in(name.substr(0, name.find('\''))) ? "jit:" : "");
}

std::optional<Address> address_in(std::string_view part) {
  if (!has_hex_prefix(part)) return std::nullopt;
  if (const auto address = parse_hex(part)) return address;
  const std::string_view digits = take_word(part);
  const bool fits =
      part.empty() || part == " [BSS]" || part == " [Data]" || part == " [GOT]" || part == " [PLT]";
  return fits ? parse_hex(digits) : std::nullopt;
}

}  // namespace jitfix::callgrind
