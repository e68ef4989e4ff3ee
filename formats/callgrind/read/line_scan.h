#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "callgrind/read/vectors.h"

/// Looks at lines in a padded Buffer, and so may read a little beyond them.
namespace jitfix::callgrind {

constexpr std::string_view between(const char* begin, const char* end) {
  return {begin, static_cast<std::size_t>(end - begin)};
}

[[gnu::always_inline]] inline bool has_key(const char* line, std::string_view key) {
  return std::memcmp(line, key.data(), key.size()) == 0;
}

/// Steps over at most kVectorBytes decimal digits, which always fit 64 bits.
[[gnu::always_inline]] inline const char* skip_digits(const char* at) {
  return at + leading(in_range(vector_at(at), '0', '9'));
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
