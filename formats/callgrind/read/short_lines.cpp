#include "callgrind/read/short_lines.h"

#include <numeric>
#include <span>

namespace jitfix::callgrind {
namespace {

/// Takes the digits that `rest` begins with, and notes their places in `line` at the end of
/// `places`. False if there are none, or too many.
bool take_digits(std::string_view line, std::string_view& rest, std::span<std::int8_t> places) {
  const std::size_t count = std::min(rest.find_first_not_of('0'), rest.size());
  if (count == 0 || count > places.size()) return false;
  std::iota(places.end() - static_cast<std::ptrdiff_t>(count), places.end(),
            static_cast<std::int8_t>(offset_in(line, rest)));
  rest.remove_prefix(count);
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
  Shape shape{std::bit_cast<std::array<char, kVectorBytes>>(pattern),
              {},
              {100, 1, 100, 1, 100, 1, 100, 1},
              kLastAddress};
  shape.places.fill(-1);
  const std::string_view line(shape.pattern.data(), length);
  std::string_view rest = line;
  for (std::size_t column = 0; column < columns_; ++column) {
    if (take_prefix(rest, "-")) {
      shape.weights.at(2 * column) = -100;
      shape.weights.at(2 * column + 1) = -1;
    } else if (take_prefix(rest, "* ")) {
      continue;
    } else if (!take_prefix(rest, "+")) {
      shape.second_keep = 0;
    }
    const auto places = std::span(shape.places).subspan(column * kColumnDigits, kColumnDigits);
    if (!take_digits(line, rest, places) || !take_prefix(rest, " ")) return false;
  }
  shape.costs_at = offset_in(line, rest);
  const bool has_cost = take_digits(line, rest, std::span(shape.places).last(2 * kColumnDigits));
  if (!rest.empty() && !(has_cost && rest == "\r")) return false;
  shapes_[slot_of(pattern)] = shape;
  return true;
}

}  // namespace jitfix::callgrind
