#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "callgrind/read/cost_line.h"
#include "callgrind/read/line_scan.h"

namespace jitfix::callgrind {

/// A line such as `+4 * 120`: a relative column, perhaps another, and at most one cost.
struct ShortLine {
  void move(std::uint64_t& first, std::uint64_t& second) const {
    first += step;
    second = (second & second_keep) + second_add;
  }

  const char* costs;  ///< The newline, if there are none.
  const char* newline;
  std::uint64_t step;
  std::uint64_t second_keep;  ///< All ones for a relative column, else 0.
  std::uint64_t second_add;
  Cost cost;
};

/// Reads such lines without a branch that depends on their signs and lengths, which would defeat
/// prediction. With each digit made a 0, a profile has only a few hundred different lines. For each
/// of these shapes, it is remembered which digit counts how much.
class ShortLineReader {
 public:
  /// To be called before `read`, and whenever the number changes.
  void set_columns(std::size_t columns) {
    if (columns != columns_) forget_shapes(columns);
  }

  /// False for any other line, well-formed or not.
  [[gnu::always_inline]] bool read(const char* at, ShortLine& line) {
    return read_known(at, line) || (learn(at) && read_known(at, line));
  }

  /// The same for the shapes that it has learnt. It calls nothing, which keeps a loop in registers.
  [[gnu::always_inline]] bool read_known(const char* at, ShortLine& line) const {
    const Vector bytes = vector_at(at);
    const std::size_t length = find_in(bytes, '\n');
    const Vector digits = digits_in(bytes);
    const Vector pattern = pattern_of(bytes, length);
    const Shape& shape = shapes_[slot_of(pattern)];
    if (equal_bytes(pattern, vector_at(shape.pattern.data())) != kAllBytes) return false;

    const Vector pairs =
        simde_mm_maddubs_epi16(simde_mm_shuffle_epi8(digits, vector_at(shape.places.data())),
                               simde_mm_set1_epi16(1 << 8 | 10));
    const auto numbers = std::bit_cast<std::array<std::int32_t, 4>>(
        simde_mm_madd_epi16(pairs, vector_at(shape.weights.data())));
    line = {at + shape.costs_at, at + length,         widened(numbers[0]),
            shape.second_keep,   widened(numbers[1]), widened(numbers[2] * 10'000 + numbers[3])};
    return true;
  }

  /// False if the line is no ShortLine.
  bool learn(const char* at);

 private:
  struct alignas(64) Shape {
    /// With ones after the newline. No line has the default, which holds a digit other than 0.
    std::array<char, kVectorBytes> pattern = {'1'};
    /// Which byte of the line is each of 4, 4 and 8 digits, for the columns and the cost.
    std::array<std::int8_t, kVectorBytes> places{};
    std::array<std::int16_t, kVectorBytes / 2>
        weights{};  ///< Of each pair of digits, with the sign.
    std::uint64_t second_keep = 0;
    std::size_t costs_at = 0;
  };

  static constexpr unsigned kSlotBits = 10;
  static constexpr unsigned kAllBytes = (1U << kVectorBytes) - 1;
  static constexpr auto kFiller = [] {
    std::array<std::int8_t, 2 * kVectorBytes> filler{};
    for (std::size_t at = kVectorBytes + 1; at < filler.size(); ++at) filler[at] = -1;
    return filler;
  }();

  static constexpr std::uint64_t widened(std::int32_t number) {
    return static_cast<std::uint64_t>(std::int64_t{number});
  }

  /// Their values; other bytes become 0.
  [[gnu::always_inline]] static Vector digits_in(Vector bytes) {
    const Vector values = simde_mm_sub_epi8(bytes, simde_mm_set1_epi8('0'));
    return simde_mm_and_si128(
        values, simde_mm_cmpeq_epi8(values, simde_mm_min_epu8(values, simde_mm_set1_epi8(9))));
  }

  [[gnu::always_inline]] static Vector pattern_of(Vector bytes, std::size_t length) {
    return simde_mm_or_si128(simde_mm_sub_epi8(bytes, digits_in(bytes)),
                             vector_at(&kFiller[kVectorBytes - length]));
  }

  [[gnu::always_inline]] static std::size_t slot_of(Vector pattern) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const Vector folded = simde_mm_add_epi64(
        pattern, simde_mm_slli_epi64(simde_mm_unpackhi_epi64(pattern, pattern), 1));
    return static_cast<std::uint64_t>(simde_mm_cvtsi128_si64(folded)) * kGoldenRatio >>
           (64 - kSlotBits);
  }

  void forget_shapes(std::size_t columns);

  std::vector<Shape> shapes_;
  std::size_t columns_ = 0;
};

}  // namespace jitfix::callgrind
