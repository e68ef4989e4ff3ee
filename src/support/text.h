#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"

/// Small pieces of text handling that every reader needs. Text is bytes, in no particular encoding.
namespace jitfix {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

inline constexpr auto kHexValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(16);
  for (std::uint8_t digit = 0; digit < 16; ++digit) {
    values[static_cast<unsigned char>("0123456789abcdef"[digit])] = digit;
    values[static_cast<unsigned char>("0123456789ABCDEF"[digit])] = digit;
  }
  return values;
}();

/// The value of a hexadecimal digit, or 16 for any other byte.
constexpr unsigned hex_value(char c) { return kHexValues[static_cast<unsigned char>(c)]; }

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr bool has_hex_prefix(std::string_view text) {
  return text.size() >= 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

constexpr std::string_view trim_left(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim_right(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) { return trim_left(trim_right(text)); }

/// Removes `prefix` from the front of `text`, if it is there.
[[gnu::always_inline]] constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  // With a length that the compiler knows, this needs no call. `starts_with` would.
  if (text.size() < prefix.size() ||
      std::char_traits<char>::compare(text.data(), prefix.data(), prefix.size()) != 0) {
    return false;
  }
  text.remove_prefix(prefix.size());
  return true;
}

/// Removes and returns the next blank-separated word; empty when there is none.
constexpr std::string_view take_word(std::string_view& text) {
  text = trim_left(text);
  std::size_t length = 0;
  while (length < text.size() && !is_blank(text[length])) ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

/// Removes and returns everything up to the next `separator`, which is removed too.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

/// Removes the next line and returns it without its line ending.
constexpr std::string_view take_line(std::string_view& text) {
  std::string_view line = take_until(text, '\n');
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

constexpr std::size_t offset_in(std::string_view whole, const char* place) {
  return static_cast<std::size_t>(place - whole.data());
}

/// Where `part`, a view into `whole`, begins.
constexpr std::size_t offset_in(std::string_view whole, std::string_view part) {
  return offset_in(whole, part.data());
}

/// How many lines end in `text`.
std::uint64_t count_lines(std::string_view text);
std::vector<std::string> split_words(std::string_view text);
std::string_view base_name(std::string_view path);
std::string percent_decoded(std::string_view text);
/// Node calls an ES module by its URL, which viewers cannot open. Any other name stays as it is.
std::string path_of_url(std::string_view name);

/// All of `text` as a number. Hexadecimal may have `0x` and either case.
std::optional<std::uint64_t> parse_hex(std::string_view text);
std::optional<std::uint64_t> parse_decimal(std::string_view text);
std::optional<ProcessId> parse_process_id(std::string_view text);
/// Takes `:NUMBER` off the end of `text`.
std::optional<std::uint64_t> take_last_number(std::string_view& text);
/// `SECONDS.FRACTION`, to the nanosecond.
std::optional<Nanoseconds> parse_seconds(std::string_view text);

/// Whether all bytes are printable ASCII.
bool is_plain_ascii(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Writes newlines, carriage returns and NULs as `\n`, `\r` and `\0`, so that a name fits a line,
/// and other control characters as `\xNN`, since viewers would hand them to the terminal.
std::string single_line(std::string_view text);
/// Writes control characters and what is not UTF-8 as `\xNN`: safe for a terminal, XML and JSON.
std::string printable(std::string_view text);
/// The beginning of a piece of input, quoted for a message.
std::string excerpt(std::string_view text);
/// Quotes a word so that it can be shown on a terminal, and pasted into bash or zsh.
std::string shell_word(std::string_view text);
/// 1234567 as `1,234,567`.
std::string with_commas(std::uint64_t number);
/// `1 line`, `2 lines`.
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace jitfix
