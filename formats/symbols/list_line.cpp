#include "symbols/list_line.h"

#include <algorithm>

#include "support/re2.h"
#include "support/text.h"

namespace jitfix::symbols {
namespace {

constexpr std::string_view kSeparators = ",;|";

bool begins_with_one_of(std::string_view line, std::string_view characters) {
  return !line.empty() && std::ranges::count(characters, line.front()) > 0;
}

struct NumberField {
  std::string_view digits;
  char separator = ' ';
};

NumberField take_number(std::string_view& line) {
  const bool is_quoted = take_prefix(line, "\"");
  std::size_t length = has_hex_prefix(line) ? 2 : 0;
  while (length < line.size() && hex_value(line[length]) < 16) ++length;
  NumberField field{line.substr(0, length)};
  line.remove_prefix(length);
  if (is_quoted && !take_prefix(line, "\"")) return {};
  if (line.empty() || (!is_blank(line.front()) && !begins_with_one_of(line, ",;|-"))) return {};
  field.separator = line.front();
  line = trim_left(line.substr(1));
  return field;
}

/// For a separator that has blanks before it too.
void take_spaced_separator(std::string_view& line, std::string_view separators,
                           NumberField& field) {
  if (!is_blank(field.separator) || !begins_with_one_of(line, separators)) {
    return;
  }
  field.separator = line.front();
  line = trim_left(line.substr(1));
}

std::optional<Wide> parse_second_number(std::string_view digits) {
  if (const auto number = parse_hex(digits)) return *number;
  if (has_hex_prefix(digits)) digits.remove_prefix(2);
  return digits == "10000000000000000" ? std::optional(Wide{kLastAddress} + 1) : std::nullopt;
}

/// A row's number, before two numbers that are plainly addresses.
void skip_row_number(std::string_view& line) {
  if (has_hex_prefix(line)) return;
  std::string_view rest = line;
  if (!parse_decimal(take_number(rest).digits)) return;
  const std::string_view after = rest;
  if (has_hex_prefix(take_number(rest).digits) && has_hex_prefix(take_number(rest).digits)) {
    line = after;
  }
}

/// After a mere space, the name is the rest of the line, quotes and all.
std::string_view name_in(std::string_view rest, char separator, bool has_remarks,
                         std::string& unquoted) {
  if (separator == ' ') return rest;
  if (rest.starts_with('"')) {
    std::size_t end = rest.find('"', 1);
    while (end != std::string_view::npos && rest.substr(end).starts_with("\"\"")) {
      end = rest.find('"', end + 2);
    }
    if (end != std::string_view::npos && (end + 1 == rest.size() || rest[end + 1] == separator)) {
      return unquoted = replace_all(rest.substr(1, end - 1), "\"\"", "\"");
    }
  }
  // A spreadsheet writes its empty columns too.
  while (rest.ends_with(separator)) rest.remove_suffix(1);
  return has_remarks ? take_until(rest, separator) : rest;
}

}  // namespace

bool has_columns_after_name(std::string_view title) {
  std::string after_third;
  return matches_whole(title, R"((?:[^,;|\t]*[,;|\t]){3}(.*))", &after_third) &&
         !matches_part(after_third, "(?i)name|symbol|function");
}

std::optional<ListLine> parse_list_line(std::string_view line, bool has_remarks,
                                        std::string& unquoted) {
  skip_row_number(line);
  NumberField first = take_number(line);
  take_spaced_separator(line, ",;|-", first);
  NumberField second = take_number(line);
  if (!is_blank(first.separator)) take_spaced_separator(line, kSeparators, second);
  const auto start = parse_hex(first.digits);
  const auto number = parse_second_number(second.digits);
  if (!start || !number || second.separator == '-') return std::nullopt;
  const std::string_view name = trim(name_in(line, second.separator, has_remarks, unquoted));
  if (name.empty() || name.find('\0') != std::string_view::npos) return std::nullopt;
  const bool has_prefix = has_hex_prefix(second.digits);
  const bool is_padded =
      !has_prefix && first.digits.size() == second.digits.size() && second.digits.starts_with('0');
  return ListLine{*start, *number, has_prefix, first.separator == '-', is_padded, name};
}

}  // namespace jitfix::symbols
