#pragma once

#include <simde/x86/ssse3.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

/// Sixteen bytes of text at a time. SIMDe makes NEON of the operations on Arm.
namespace jitfix::callgrind {

using Vector = simde__m128i;
inline constexpr std::size_t kVectorBytes = sizeof(Vector);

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

[[gnu::always_inline]] inline Vector minus(Vector bytes, char amount) {
  return simde_mm_sub_epi8(bytes, repeated(amount));
}

/// Tests of each byte. They give all ones or 0.
[[gnu::always_inline]] inline Vector equals(Vector bytes, char byte) {
  return simde_mm_cmpeq_epi8(bytes, repeated(byte));
}
[[gnu::always_inline]] inline Vector in_range(Vector bytes, char first, char last) {
  const Vector offsets = minus(bytes, first);
  return simde_mm_cmpeq_epi8(offsets,
                             simde_mm_min_epu8(offsets, repeated(static_cast<char>(last - first))));
}

[[gnu::always_inline]] inline Vector first_bytes(std::size_t count) {
  return in_range(ordinals(), 1, static_cast<char>(std::min(count, kVectorBytes)));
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

/// The first `count` bytes in reverse, and zeros after them.
[[gnu::always_inline]] inline Vector reversed(Vector bytes, std::size_t count) {
  return simde_mm_shuffle_epi8(bytes,
                               simde_mm_sub_epi8(repeated(static_cast<char>(count)), ordinals()));
}

}  // namespace jitfix::callgrind
