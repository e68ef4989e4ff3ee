#pragma once

#include <simde/x86/ssse3.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

/// Looks at lines in a padded Buffer, and so may read a little beyond them. SIMDe makes NEON of the
/// vector operations on Arm.
namespace jitfix::callgrind {

using Vector = simde__m128i;
inline constexpr std::size_t kVectorBytes = sizeof(Vector);

constexpr std::string_view between(const char* begin, const char* end) {
  return {begin, static_cast<std::size_t>(end - begin)};
}

[[gnu::always_inline]] inline bool has_key(const char* line, std::string_view key) {
  return std::memcmp(line, key.data(), key.size()) == 0;
}

[[gnu::always_inline]] inline Vector vector_at(const void* bytes) {
  Vector vector;
  std::memcpy(&vector, bytes, sizeof vector);
  return vector;
}

[[gnu::always_inline]] inline Vector repeated(char byte) {
  return simde_mm_set1_epi8(static_cast<std::int8_t>(byte));
}

[[gnu::always_inline]] inline Vector ordinals() {
  return simde_mm_setr_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
}

[[gnu::always_inline]] inline Vector less(Vector bytes, char amount) {
  return simde_mm_sub_epi8(bytes, repeated(amount));
}

/// Tests of each byte. They give all ones or 0.
[[gnu::always_inline]] inline Vector equals(Vector bytes, char byte) {
  return simde_mm_cmpeq_epi8(bytes, repeated(byte));
}
[[gnu::always_inline]] inline Vector in_range(Vector bytes, char first, char last) {
  const Vector offsets = less(bytes, first);
  return simde_mm_cmpeq_epi8(offsets,
                             simde_mm_min_epu8(offsets, repeated(static_cast<char>(last - first))));
}

[[gnu::always_inline]] inline Vector first_bytes(std::size_t count) {
  return in_range(less(ordinals(), 1), 0, static_cast<char>(std::min(count, kVectorBytes) - 1));
}
[[gnu::always_inline]] inline Vector both(Vector a, Vector b) { return simde_mm_and_si128(a, b); }

[[gnu::always_inline]] inline std::uint64_t count_of(Vector passed) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(
      simde_mm_sad_epu8(both(passed, repeated(1)), simde_mm_setzero_si128()));
  return halves[0] + halves[1];
}

/// A bit for each byte that has passed a test.
[[gnu::always_inline]] inline unsigned bits_of(Vector passed) {
  return static_cast<unsigned>(simde_mm_movemask_epi8(passed));
}

/// How many bytes pass before the first fails.
[[gnu::always_inline]] inline std::size_t leading(Vector passed) {
  return static_cast<unsigned>(std::countr_one(bits_of(passed)));
}

/// Where `byte` first is; kVectorBytes if nowhere.
[[gnu::always_inline]] inline std::size_t find_in(Vector bytes, char byte) {
  return static_cast<unsigned>(std::countr_zero(bits_of(equals(bytes, byte)) | 1U << kVectorBytes));
}

/// Steps over at most kVectorBytes decimal digits, which always fit 64 bits.
[[gnu::always_inline]] inline const char* skip_digits(const char* at) {
  return at + leading(in_range(vector_at(at), '0', '9'));
}

/// The first `count` bytes in reverse, and zeros after them.
[[gnu::always_inline]] inline Vector reversed(Vector bytes, std::size_t count) {
  return simde_mm_shuffle_epi8(bytes,
                               simde_mm_sub_epi8(repeated(static_cast<char>(count)), ordinals()));
}

/// Reads at most kVectorBytes hexadecimal digits in lower case, and returns where they end.
[[gnu::always_inline]] inline const char* scan_hex_digits(const char* at, std::uint64_t& value) {
  const Vector bytes = vector_at(at);
  const Vector letters = in_range(bytes, 'a', 'f');
  const std::size_t count = leading(simde_mm_or_si128(letters, in_range(bytes, '0', '9')));
  const Vector digits = simde_mm_add_epi8(simde_mm_and_si128(bytes, repeated(0xf)),
                                          simde_mm_and_si128(letters, repeated(9)));
  const Vector pairs =
      simde_mm_maddubs_epi16(reversed(digits, count), simde_mm_set1_epi16(16 << 8 | 1));
  value = static_cast<std::uint64_t>(simde_mm_cvtsi128_si64(simde_mm_packus_epi16(pairs, pairs)));
  return at + count;
}

/// The opposite. It needs room for kVectorBytes.
[[gnu::always_inline]] inline char* put_hex_digits(char* at, std::uint64_t value) {
  const auto count = static_cast<std::size_t>(67 - std::countl_zero(value | 1)) / 4;
  const Vector pairs = simde_mm_cvtsi64_si128(static_cast<std::int64_t>(value));
  const Vector digits = simde_mm_and_si128(
      simde_mm_unpacklo_epi8(pairs, simde_mm_srli_epi64(pairs, 4)), repeated(0xf));
  const Vector text = simde_mm_shuffle_epi8(vector_at("0123456789abcdef"), reversed(digits, count));
  std::memcpy(at, &text, sizeof text);
  return at + count;
}

/// Without their newlines, and each at most kVectorBytes. Finding where a line ends takes longer
/// than reading it, since the next cannot begin before.
[[gnu::always_inline]] inline std::pair<std::size_t, std::size_t> lengths_of_two_lines(
    const char* at) {
  constexpr unsigned kBeyond = 1U << kVectorBytes;
  const unsigned near = bits_of(equals(vector_at(at), '\n'));
  const unsigned far = bits_of(equals(vector_at(at + kVectorBytes), '\n'));
  const auto first = static_cast<unsigned>(std::countr_zero(near | kBeyond));
  const unsigned rest = (near | far << kVectorBytes) >> 1 >> first;
  return {first, static_cast<unsigned>(std::countr_zero(rest | kBeyond))};
}

/// The next newline.
inline const char* end_of_line(const char* at) {
  while (find_in(vector_at(at), '\n') == kVectorBytes) at += kVectorBytes;
  return at + find_in(vector_at(at), '\n');
}

}  // namespace jitfix::callgrind
