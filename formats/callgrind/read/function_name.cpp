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

std::optional<Address> address_in(std::string_view part) {
  if (!has_hex_prefix(part)) return std::nullopt;
  const std::string_view digits = take_word(part);
  const bool fits =
      part.empty() || part == " [BSS]" || part == " [Data]" || part == " [GOT]" || part == " [PLT]";
  return fits ? parse_hex(digits) : std::nullopt;
}

}  // namespace jitfix::callgrind
