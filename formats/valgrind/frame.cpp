#include "valgrind/frame.h"

#include <algorithm>

#include "support/log_line.h"
#include "support/text.h"

namespace jitfix::valgrind {
namespace {

bool ends_in_address(std::string_view text) {
  return contains(text, "0x") && parse_hex(text.substr(text.rfind("0x")));
}

}  // namespace

std::optional<TextFrame> find_text_frame(std::string_view text) {
  const std::size_t colon = text.find(": ???");
  if (colon == std::string_view::npos) return std::nullopt;
  const std::size_t start = text.rfind("0x", colon);
  if (start == std::string_view::npos) return std::nullopt;
  const auto address = parse_hex(text.substr(start, colon - start));
  // Otherwise this is part of the frame's name.
  if (const std::size_t earlier = text.rfind(": ", start);
      earlier != std::string_view::npos && ends_in_address(text.substr(0, earlier))) {
    return std::nullopt;
  }
  const std::string_view after = undecorated(after_colours(text.substr(colon + 5)));
  if (!address || !(trim(after).empty() || after.starts_with(" ("))) return std::nullopt;
  return TextFrame{*address, text.substr(colon + 2, 3), trim(after)};
}

std::vector<std::string> names_of(const TextFrame& frame, Lookup& lookup) {
  std::string_view object = frame.after;
  take_prefix(object, "(in ");
  std::vector<std::string> names;
  for (const auto& [function, source, declared] :
       lookup.name_frame({.address = frame.address, .memory = memory_of(object)}).frames) {
    names.push_back(function->printable_name());
    if (source.file.empty() || !frame.after.empty()) continue;
    names.back() += fmt::format(" ({}:{})", printable(base_name(source.file)), source.line);
  }
  return names;
}

std::string with_name(std::string_view text, const TextFrame& frame, std::string_view name) {
  return std::string(text).replace(offset_in(text, frame.placeholder), frame.placeholder.size(),
                                   name);
}

std::string ascii_stand_in(std::string_view text) {
  std::string ascii(text);
  std::ranges::replace_if(
      ascii, [](char c) { return static_cast<signed char>(c) < ' ' && !is_blank(c) && c != '\n'; },
      '?');
  return ascii;
}

}  // namespace jitfix::valgrind
