#include "callgrind/read/short_lines.h"

#include <span>

namespace jitfix::callgrind {
namespace {

constexpr std::uint8_t kNoPlace = 0xff;

/// Takes the digits that `rest` begins with, and notes their places in `line` at the end of
/// `places`. False if there are none, or too many.
bool take_digits(std::string_view line, std::string_view& rest, std::span<std::int8_t> places) {
  const std::size_t count = std::min(rest.find_first_not_of('0'), rest.size());
  if (count == 0 || count > places.size()) return false;
  rest.remove_prefix(count);
  for (std::size_t back = 1; back <= places.size(); ++back) {
    places[places.size() - back] =
        static_cast<std::int8_t>(back <= count ? offset_in(line, rest) - back : kNoPlace);
  }
  return true;
}

}  // namespace

void ShortLineReader::forget_shapes(std::size_t columns) {
  columns_ = columns;
  shapes_.assign(std::size_t{1} << kSlotBits, {});
}

bool ShortLineReader::learn(const char* at) {
  constexpr std::size_t kColumnDigits = 4;
  if (columns_ > 2 || is_digit(*at)) return false;
  const std::size_t length = find_in(vector_at(at), '\n');
  if (length == kVectorBytes) return false;
  const Vector pattern = pattern_of(vector_at(at), length);
  const auto text = std::bit_cast<std::array<char, kVectorBytes>>(pattern);
  const std::string_view line(text.data(), length);
  std::array<std::int8_t, kVectorBytes> places{};
  places.fill(static_cast<std::int8_t>(kNoPlace));
  std::array<std::int16_t, kVectorBytes / 2> weights = {100, 1, 100, 1, 100, 1, 100, 1};
  std::array<std::int32_t, 4> keep = {-1, -1, -1, -1};

  std::string_view rest = line;
  for (std::size_t column = 0; column < columns_; ++column) {
    if (take_prefix(rest, "-")) {
      weights.at(2 * column) = -100;
      weights.at(2 * column + 1) = -1;
    } else if (take_prefix(rest, "* ")) {
      continue;
    } else if (!take_prefix(rest, "+")) {
      keep.at(column) = 0;
    }
    const auto digits = std::span(places).subspan(column * kColumnDigits, kColumnDigits);
    if (!take_digits(line, rest, digits) || !take_prefix(rest, " ")) return false;
  }
  const bool has_cost = take_digits(line, rest, std::span(places).last(2 * kColumnDigits));
  if (!rest.empty() && !(has_cost && rest == "\r")) return false;

  shapes_[slot_of(pattern, length)] = {pattern, vector_at(&places), vector_at(&weights),
                                       vector_at(&keep)};
  return true;
}

}  // namespace jitfix::callgrind
