#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <charconv>

#include "support/re2.h"

namespace jitfix {
namespace {

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

/// Whether the byte belongs to a control character other than the tab, of ASCII or in UTF-8.
bool is_control_at(std::string_view text, std::size_t at) {
  const auto byte = [&](std::size_t index) {
    return index < text.size() ? static_cast<unsigned char>(text[index]) : 0;
  };
  const auto begins_pair = [&](std::size_t index) {
    return byte(index) == 0xc2 && (byte(index + 1) & 0xe0) == 0x80;
  };
  return (byte(at) < ' ' && byte(at) != '\t') || byte(at) == 0x7f || begins_pair(at) ||
         begins_pair(at - 1);
}

/// The length of the printable UTF-8 character that `text` begins with, or 0.
std::size_t printable_length(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* end = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.data() + text.size());
  // Those from U+0080 to U+009F are control characters too, which some terminals obey.
  const bool is_control = (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0);
  const bool is_valid = utf::is_valid_codepoint(code) && code != 0xfffe && code != 0xffff;
  return is_valid && !is_control ? offset_in(text, end) : 0;
}

}  // namespace

std::uint64_t count_lines(std::string_view text) {
  return static_cast<std::uint64_t>(std::count(text.begin(), text.end(), '\n'));
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) words.emplace_back(word);
  return words;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  constexpr std::size_t kSafeDigits = 16;
  if (has_hex_prefix(text)) text.remove_prefix(2);
  if (text.empty() || text.size() > kSafeDigits) return parse_number(text, 16);
  std::uint64_t value = 0;
  unsigned all_digits = 0;
  for (const char c : text) {
    value = value << 4 | hex_value(c);
    all_digits |= hex_value(c);
  }
  return all_digits < 16 ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> parse_decimal(std::string_view text) { return parse_number(text, 10); }

std::optional<ProcessId> parse_process_id(std::string_view text) {
  const auto number = parse_decimal(text);
  if (!number || *number == 0 || *number > std::numeric_limits<ProcessId>::max()) {
    return std::nullopt;
  }
  return static_cast<ProcessId>(*number);
}

std::optional<std::uint64_t> take_last_number(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  const auto number =
      colon != std::string_view::npos ? parse_decimal(text.substr(colon + 1)) : std::nullopt;
  if (number) text = text.substr(0, colon);
  return number;
}

std::optional<Nanoseconds> parse_seconds(std::string_view text) {
  constexpr std::size_t kFractionDigits = 9;
  const auto seconds = parse_decimal(take_until(text, '.'));
  text = text.substr(0, kFractionDigits);
  auto fraction = parse_decimal(text);
  if (!seconds || !fraction || *seconds >= kForever / kSecond) return std::nullopt;
  for (std::size_t digits = text.size(); digits < kFractionDigits; ++digits) *fraction *= 10;
  return *seconds * kSecond + *fraction;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result.append(text);
  return result;
}

/// Without an early exit, the compiler does this with vectors.
bool is_plain_ascii(std::string_view text) {
  unsigned char highest = 0;
  for (const char c : text) highest = std::max(highest, static_cast<unsigned char>(c - ' '));
  return highest <= '~' - ' ';
}

std::string single_line(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (const std::size_t known = std::string_view("\n\r\0", 3).find(text[at]);
        known != std::string_view::npos) {
      result += {'\\', "nr0"[known]};
    } else if (is_control_at(text, at)) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += text[at];
    }
  }
  return result;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLength = 60;
  return fmt::format("'{}{}'", printable(text.substr(0, kLength)),
                     text.size() > kLength ? "..." : "");
}

std::string shell_word(std::string_view text) {
  if (matches_whole(text, R"([-\w+=.,:/@%]+)")) return std::string(text);
  if (printable(text) == text) return fmt::format("'{}'", replace_all(text, "'", "'\\''"));
  return fmt::format("$'{}'", printable(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'")));
}

std::string with_commas(std::uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const auto escaped =
        text.starts_with('%') && text.size() > 2 ? parse_hex(text.substr(1, 2)) : std::nullopt;
    bytes += escaped ? static_cast<char>(*escaped) : text.front();
    text.remove_prefix(escaped ? 3 : 1);
  }
  return bytes;
}

std::string path_of_url(std::string_view name) {
  return take_prefix(name, "file://") ? percent_decoded(name) : std::string(name);
}

}  // namespace jitfix
