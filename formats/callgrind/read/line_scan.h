#pragma once

#include <simde/x86/ssse3.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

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

/// A bit for each byte in which the two are equal.
[[gnu::always_inline]] inline unsigned equal_bytes(Vector a, Vector b) {
  return static_cast<unsigned>(simde_mm_movemask_epi8(simde_mm_cmpeq_epi8(a, b)));
}

/// Where `byte` first is; kVectorBytes if nowhere.
[[gnu::always_inline]] inline std::size_t find_in(Vector bytes, char byte) {
  const unsigned found = equal_bytes(bytes, simde_mm_set1_epi8(static_cast<std::int8_t>(byte)));
  return static_cast<std::size_t>(std::countr_zero(found | 1U << kVectorBytes));
}

/// The next newline.
inline const char* end_of_line(const char* at) {
  while (find_in(vector_at(at), '\n') == kVectorBytes) at += kVectorBytes;
  return at + find_in(vector_at(at), '\n');
}

}  // namespace jitfix::callgrind
