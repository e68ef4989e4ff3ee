#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/// Looks at lines in a padded Buffer, and so may read a little beyond them.
namespace jitfix::callgrind {

inline constexpr std::size_t kShortLineBytes = 16;

constexpr std::string_view between(const char* begin, const char* end) {
  return {begin, static_cast<std::size_t>(end - begin)};
}

[[gnu::always_inline]] inline bool has_key(const char* line, std::string_view key) {
  return std::memcmp(line, key.data(), key.size()) == 0;
}

/// How far the next newline is, or kShortLineBytes if that is nearer.
[[gnu::always_inline]] inline std::size_t short_line_length(const char* line) {
#if defined(__SSE2__)
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(line));
  const int newlines = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')));
  return static_cast<unsigned>(std::countr_zero(static_cast<unsigned>(newlines) | 1U << 16U));
#else
  return std::min(std::string_view(line, kShortLineBytes).find('\n'), kShortLineBytes);
#endif
}

/// The next newline.
inline const char* end_of_line(const char* at) {
  while (short_line_length(at) == kShortLineBytes) at += kShortLineBytes;
  return at + short_line_length(at);
}

}  // namespace jitfix::callgrind
