#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "callgrind/read/cost_line.h"
#include "callgrind/read/line_scan.h"

namespace jitfix::callgrind {

/// The sum of lines such as `+4 * 120`: a relative column, perhaps another, and at most one cost.
class ShortLines {
 public:
  /// So much text cannot overflow the sums.
  static constexpr std::ptrdiff_t kMostBytes = 1 << 18;

  explicit ShortLines(const char* begin) : end_(begin) {}

  /// After the last newline.
  const char* end() const { return end_; }
  /// By how much the lines move column 0.
  std::int32_t step() const { return simde_mm_cvtsi128_si32(sums_); }

  Cost cost() const {
    const auto halves = std::bit_cast<std::array<std::uint32_t, 4>>(sums_);
    return Cost{halves[2]} * 10'000 + halves[3];
  }

  /// Both columns at once: a processor stalls if it has to load as one what it has stored as two.
  void move(Position& position) const {
    const Vector kept =
        simde_mm_and_si128(vector_at(position.data()), simde_mm_unpacklo_epi32(keep_, keep_));
    const Vector moved =
        simde_mm_add_epi64(kept, simde_mm_unpacklo_epi32(sums_, simde_mm_srai_epi32(sums_, 31)));
    std::memcpy(position.data(), &moved, sizeof moved);
  }

 private:
  friend class ShortLineReader;

  /// 32 bits each for the two columns, the cost's upper four digits, and its lower four.
  Vector sums_ = simde_mm_setzero_si128();
  Vector keep_ = simde_mm_set1_epi32(-1);  ///< 0 for a column that a line has set.
  const char* end_;
};

/// Reads such lines without a branch that depends on their signs and lengths, which would defeat
/// prediction. With each digit made a 0, a profile has only a few hundred different lines. For each
/// of these shapes, it is remembered which digit counts how much.
class ShortLineReader {
 public:
  /// To be called before `add_next`, and whenever the number changes.
  void set_columns(std::size_t columns) {
    if (columns != columns_) forget_shapes(columns);
  }

  /// Adds the line that follows `lines`. False for any other line, well-formed or not.
  [[gnu::always_inline]] bool add_next(ShortLines& lines) {
    const std::size_t length = find_in(vector_at(lines.end()), '\n');
    return add_known(lines, length) || (learn(lines.end()) && add_known(lines, length));
  }

  /// The same for the shapes that it has learnt. It calls nothing, which keeps a loop in registers.
  /// `length` is without the newline, and at most kVectorBytes.
  [[gnu::always_inline]] bool add_known(ShortLines& lines, std::size_t length) const {
    const Vector bytes = vector_at(lines.end_);
    const Vector pattern = pattern_of(bytes, length);
    const Shape& shape = shapes_[slot_of(pattern, length)];
    if (bits_of(simde_mm_cmpeq_epi8(pattern, shape.pattern)) != kAllBytes) return false;

    const Vector pairs = simde_mm_maddubs_epi16(
        simde_mm_shuffle_epi8(digits_in(bytes), shape.places), simde_mm_set1_epi16(1 << 8 | 10));
    lines.sums_ = simde_mm_add_epi32(simde_mm_and_si128(lines.sums_, shape.keep),
                                     simde_mm_madd_epi16(pairs, shape.weights));
    lines.keep_ = simde_mm_and_si128(lines.keep_, shape.keep);
    lines.end_ += length + 1;
    return true;
  }

  /// False if the line is not a short one.
  bool learn(const char* at);

 private:
  struct alignas(64) Shape {
    /// With ones after the newline. No line has the default, which holds digits other than 0.
    Vector pattern = simde_mm_set1_epi8('1');
    /// Which byte of the line is each of 4, 4 and 8 digits, for the columns and the cost.
    Vector places{};
    Vector weights{};  ///< Of each pair of digits, with the sign.
    Vector keep{};
  };

  static constexpr unsigned kSlotBits = 10;
  static constexpr unsigned kAllBytes = (1U << kVectorBytes) - 1;
  static constexpr auto kFiller = [] {
    std::array<std::int8_t, 2 * kVectorBytes> filler{};
    for (std::size_t at = kVectorBytes + 1; at < filler.size(); ++at) filler[at] = -1;
    return filler;
  }();

  /// Their values; other bytes become 0.
  [[gnu::always_inline]] static Vector digits_in(Vector bytes) {
    return both(minus(bytes, '0'), in_range(bytes, '0', '9'));
  }

  [[gnu::always_inline]] static Vector pattern_of(Vector bytes, std::size_t length) {
    return simde_mm_or_si128(simde_mm_sub_epi8(bytes, digits_in(bytes)),
                             vector_at(&kFiller[kVectorBytes - length]));
  }

  /// The first eight bytes nearly always hold the columns, and then the length tells the rest.
  [[gnu::always_inline]] static std::size_t slot_of(Vector pattern, std::size_t length) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const auto first_bytes = static_cast<std::uint64_t>(simde_mm_cvtsi128_si64(pattern));
    return (first_bytes + length) * kGoldenRatio >> (64 - kSlotBits);
  }

  void forget_shapes(std::size_t columns);

  std::vector<Shape> shapes_;
  std::size_t columns_ = 0;
};

}  // namespace jitfix::callgrind
