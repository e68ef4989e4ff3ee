#pragma once

#include <bit>
#include <cstdint>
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

/// A bit for each of the next kShortLineBytes that is a newline.
[[gnu::always_inline]] inline std::uint64_t newlines_in(const char* at) {
#if defined(__SSE2__)
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n'))));
#else
  std::uint64_t newlines = 0;
  for (std::size_t bit = 0; bit < kShortLineBytes; ++bit) {
    newlines |= std::uint64_t{at[bit] == '\n'} << bit;
  }
  return newlines;
#endif
}

/// The next newline.
inline const char* end_of_line(const char* at) {
  while (newlines_in(at) == 0) at += kShortLineBytes;
  return at + std::countr_zero(newlines_in(at));
}

/// Calls `take(line, length)` for each line from `line` on, and returns the first that it does not
/// take. It must not take one of kShortLineBytes or more, whose `length` may be too small.
///
/// The ends of several lines are found at once, so that none has to wait for the one before.
template <typename Taker>
[[gnu::always_inline]] inline const char* take_short_lines(const char* line, Taker take) {
  constexpr std::size_t kAtOnce = 4;
  while (true) {
    const char* window = line;
    std::uint64_t newlines = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < kAtOnce * kShortLineBytes; at += kShortLineBytes) {
      newlines |= newlines_in(window + at) << at;
    }
#pragma GCC unroll 4
    for (std::size_t count = 0; count < kAtOnce; ++count, newlines &= newlines - 1) {
      const char* end = window + std::countr_zero(newlines);
      if (!take(line, static_cast<std::size_t>(end - line))) return line;
      line = end + 1;
    }
  }
}

}  // namespace jitfix::callgrind
