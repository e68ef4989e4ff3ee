#include "text/loose_addresses.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace jitfix::text {
namespace {

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/// Most short words of hexadecimal digits are decimal numbers, or English.
bool may_be_address(std::string_view word) {
  constexpr std::size_t kFewestDigits = 8;
  constexpr std::size_t kFewestMixedDigits = 6;
  return has_hex_prefix(word) || word.size() >= kFewestDigits ||
         (word.size() >= kFewestMixedDigits && std::ranges::any_of(word, is_letter) &&
          std::ranges::any_of(word, is_digit));
}

bool is_named(std::string_view word, std::string_view name, std::string_view line) {
  constexpr std::size_t kLongestSource = 4096;
  const std::string_view before = line.substr(0, offset_in(line, word));
  if ((before.ends_with(" (") || before.ends_with(" [")) &&
      contains(before.substr(before.size() - std::min(before.size(), name.size() + kLongestSource)),
               std::string(name) + (before.ends_with('[') ? "+0x" : " "))) {
    return true;
  }
  std::string_view after = trim_left(line.substr(before.size() + word.size()));
  for (const std::string_view joint : {"in ", "<", ": ", "[jit]`", ">] <"}) {
    if (take_prefix(after, joint)) break;
  }
  return take_prefix(after, name) && (after.empty() || !is_in_word(after.front()));
}

}  // namespace

std::vector<LooseAddress> loose_addresses_in(std::string_view line) {
  std::vector<LooseAddress> found;
  while (!line.empty()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(line, is_in_word) - line.begin());
    const std::string_view word = line.substr(0, length);
    if (const auto value = may_be_address(word) ? parse_hex(word) : std::nullopt) {
      found.push_back({*value, word});
    }
    line.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return found;
}

bool has_name_beside(const LooseAddress& address, const Answer& answer, std::string_view line) {
  return std::ranges::any_of(answer.frames, [&](const Frame& frame) {
    return is_named(address.word, frame.function->printable_name(), line);
  });
}

std::string remark_on(Address address, const Answer& answer) {
  std::string remark;
  for (const auto& [function, source, declared] : answer.frames) {
    remark += (remark.empty() ? " <" : ", inlined in ") + function->printable_name();
    if (&function == &answer.frames.back().function) {
      remark += fmt::format("+{:#x}", address - answer.code.first);
    }
    if (!source.file.empty()) {
      remark += fmt::format(" at {}:{}", printable(source.file), source.line);
    }
  }
  return remark + ">";
}

}  // namespace jitfix::text
