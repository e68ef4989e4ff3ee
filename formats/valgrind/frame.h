#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "format.h"

namespace jitfix::valgrind {

/// `0xADDRESS: ???` in a line of text, perhaps followed by `(in OBJECT)` or `(FILE:LINE)`.
struct TextFrame {
  Address address = 0;
  std::string_view placeholder;
  std::string_view after;
};

std::optional<TextFrame> find_text_frame(std::string_view text);

/// Names a frame of the lookup's current stack. Returns what replaces the `???`, innermost first:
/// each name, with `(FILE:LINE)` if that is known and not there yet. Valgrind gives true addresses,
/// even in objects, and has already taken one off those of callers.
std::vector<std::string> names_of(const TextFrame& frame, Lookup& lookup);

/// `text`, in which `frame` was found, with `name` in place of the `???`.
std::string with_name(std::string_view text, const TextFrame& frame, std::string_view name);

/// Valgrind copies a program's arguments into JSON and XML as they are. This is `text` with `?` for
/// each byte that a parser might refuse.
std::string ascii_stand_in(std::string_view text);

}  // namespace jitfix::valgrind
