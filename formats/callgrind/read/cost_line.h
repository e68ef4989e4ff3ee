#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"
#include "support/text.h"

/// A cost line is one number per `positions:` column, then up to one per event. A position may be
/// relative to the line before: `+4`, `-2`, `*`. Numbers are decimal, or hexadecimal with `0x`.
///
/// Nearly all of a profile is such lines, so these scanners are inline and check no bounds: a
/// newline must follow the text. Each returns where it stopped, or null for malformed text.
namespace jitfix::callgrind {

inline constexpr std::size_t kMostColumns = 3;
using Position = std::array<std::uint64_t, kMostColumns>;

/// One sum per event. They are wide so that adding needs no check; negative costs wrap around.
using Sums = std::vector<Wide>;

/// What `positions:` and `events:` say.
struct Layout {
  std::size_t columns = 1;
  bool has_address = false;  ///< In column 0.
  std::optional<std::size_t> line_column = 0;
  std::vector<std::string> events;
};

constexpr bool is_negative(Wide sum) { return (sum >> 127) != 0; }
constexpr Cost as_cost(Wide sum) { return is_negative(sum) ? 0 : static_cast<Cost>(sum); }

inline constexpr auto kStartsCostLine = [] {
  std::array<bool, 256> starts{};
  for (const char c : std::string_view("0123456789+-*")) {
    starts[static_cast<unsigned char>(c)] = true;
  }
  return starts;
}();
constexpr bool starts_cost_line(char c) { return kStartsCostLine[static_cast<unsigned char>(c)]; }

[[gnu::always_inline]] inline const char* skip_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

/// For numbers so long that they may overflow.
const char* scan_long_number(const char* begin, const char* end, std::uint64_t& value);

/// The value of the first `count` bytes of `digits`, which are 0 to 9.
constexpr std::uint64_t value_of_digits(std::uint64_t digits, unsigned count) {
  digits <<= 64 - 8 * count;
  digits = (digits * (1 + (10 << 8))) >> 8 & 0x00ff00ff00ff00ff;
  digits = (digits * (1 + (100 << 16))) >> 16 & 0x0000ffff0000ffff;
  return (digits * (1 + (std::uint64_t{10'000} << 32))) >> 32;
}

[[gnu::always_inline]] inline const char* scan_number(const char* at, std::uint64_t& value) {
  constexpr std::ptrdiff_t kSafeLength = 18;
  const char* begin = at;
  value = 0;
  if (at[0] == '0' && (at[1] | 0x20) == 'x' && hex_value(at[2]) < 16) {
    for (at += 2; hex_value(*at) < 16; ++at) value = value << 4 | hex_value(*at);
  } else {
    for (; is_digit(*at); ++at) value = value * 10 + static_cast<unsigned>(*at - '0');
  }
  if (at - begin > kSafeLength) return scan_long_number(begin, at, value);
  return at == begin ? nullptr : at;
}

/// The same without a loop, for numbers whose length is hard to predict. It needs a padded Buffer.
[[gnu::always_inline]] inline const char* scan_padded_number(const char* at, std::uint64_t& value) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t digits = 0;
  std::memcpy(&digits, at, sizeof digits);
  digits ^= '0' * kOnes;
  const std::uint64_t others = ((digits + (0x80 - 10) * kOnes) | digits) & 0x80 * kOnes;
  if (others == 0 || *at <= '0' || *at > '9') return scan_number(at, value);
  const auto count = static_cast<unsigned>(std::countr_zero(others)) / 8;
  value = value_of_digits(digits, count);
  return at + count;
}

/// Steps over the blanks that must follow a number, unless the line ends there.
[[gnu::always_inline]] inline const char* scan_separator(const char* at) {
  if (at == nullptr || *at == '\n') return at;
  if (*at == ' ' && at[1] > ' ') return at + 1;
  return is_blank(*at) ? skip_blanks(at + 1) : nullptr;
}

[[gnu::always_inline]] inline const char* scan_column(const char* at, std::uint64_t& column) {
  const char sign = *at;
  if (sign == '*') return scan_separator(at + 1);
  std::uint64_t value = 0;
  const bool relative = sign == '+' || sign == '-';
  at = scan_number(relative ? at + 1 : at, value);
  column = relative ? column + (sign == '+' ? value : -value) : value;
  return scan_separator(at);
}

[[gnu::always_inline]] inline const char* scan_position(const char* at, std::size_t columns,
                                                        Position& position) {
  at = scan_column(at, position[0]);
  if (columns > 1 && at != nullptr) at = scan_column(at, position[1]);
  if (columns > 2 && at != nullptr) at = scan_column(at, position[2]);
  return at;
}

/// Steps over the `(123)` that may begin a name; null if there is none. It needs a padded Buffer.
[[gnu::always_inline]] inline const char* scan_name_number(const char* at, std::uint64_t& number) {
  if (at[0] != '(' || at[2] == 'x') return nullptr;
  at = scan_padded_number(at + 1, number);
  return at != nullptr && *at == ')' ? at + 1 : nullptr;
}

/// The costs that some producers write and the format does not allow: `-5`, `+5`, `*`, `.`.
const char* scan_odd_cost(const char* at, Wide& sum);

/// Adds the costs to `sums` and stops at the newline.
inline const char* scan_costs(const char* at, Sums& sums) {
  for (auto sum = sums.begin(); at != nullptr && *at != '\n'; ++sum) {
    if (sum == sums.end()) return nullptr;
    std::uint64_t value = 0;
    at = scan_separator(is_digit(*at) ? scan_number(at, value) : scan_odd_cost(at, *sum));
    *sum += value;
  }
  return at;
}

/// Calls `visit(position, costs)` for each line of `text`, which is known to be well-formed.
template <typename Visitor>
void for_each_cost_line(std::string_view text, std::size_t columns, Position position,
                        Visitor visit) {
  for (const char* at = text.data(); at < text.data() + text.size(); ++at) {
    const char* costs = scan_position(at, columns, position);
    for (at = costs; *at != '\n';) ++at;
    visit(position, trim_right({costs, static_cast<std::size_t>(at - costs)}));
  }
}

/// The first event's cost in `costs`, a well-formed part of a cost line. An odd one counts as 0.
inline Cost first_cost(std::string_view costs) {
  Cost value = 0;
  if (!costs.empty()) scan_number(costs.data(), value);
  return value;
}

/// Adds the well-formed `costs` of one line, and makes `sums` only as long as that takes. With many
/// events, most lines leave most of them out.
void add_and_grow(std::string_view costs, Sums& sums);

/// Adds the costs of all lines of `text`, which is known to be well-formed, to `sums`.
void add_cost_lines(std::string_view text, std::size_t columns, Sums& sums);

}  // namespace jitfix::callgrind
