#pragma once

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string_view>

#include "callgrind/read/line_scan.h"
#include "support/address.h"

/// Spells the parts of lines. A `put` writes at `at`, where a Buffer has room, and returns the end.
namespace jitfix::callgrind {

inline constexpr std::size_t kLongestNumber = 24;

inline char* put(char* at, std::string_view text) { return at + text.copy(at, text.size()); }

/// For text in a padded Buffer. Most is short, and a call to copy it would take longer than all
/// else.
[[gnu::always_inline]] inline char* put_padded(char* at, std::string_view text) {
  if (text.size() > kVectorBytes || text.empty()) return put(at, text);
  std::memcpy(at, text.data(), kVectorBytes);
  return at + text.size();
}

inline char* put_number(char* at, std::uint64_t number) {
  return std::to_chars(at, at + kLongestNumber, number).ptr;
}

/// In lower case. It needs room for kVectorBytes.
[[gnu::always_inline]] inline char* put_hex_digits(char* at, std::uint64_t value) {
  const auto count = static_cast<std::size_t>(67 - std::countl_zero(value | 1)) / 4;
  const Vector pairs = simde_mm_cvtsi64_si128(static_cast<std::int64_t>(value));
  const Vector digits = simde_mm_and_si128(
      simde_mm_unpacklo_epi8(pairs, simde_mm_srli_epi64(pairs, 4)), repeated(0xf));
  const Vector text = simde_mm_shuffle_epi8(vector_at("0123456789abcdef"), reversed(digits, count));
  std::memcpy(at, &text, sizeof text);
  return at + count;
}

/// As Valgrind does: relative when it is near the address before.
inline char* put_address(char* at, Address address, const Address* before) {
  constexpr Address kNear = 100;
  if (before != nullptr && std::max(address, *before) - std::min(address, *before) < kNear) {
    *at = address > *before ? '+' : '-';
    return put_number(at + 1, std::max(address, *before) - std::min(address, *before));
  }
  return put_hex_digits(put(at, "0x"), address);
}

/// Copies whole lines of two columns and one cost, with `*` for a 0 in the second. That is what JIT
/// code has there: `+4 0 120`. False if a line has not, which is found by counting.
inline bool copy_and_repeat_zeros(std::string_view lines, char* to) {
  *to = lines.front();
  std::uint64_t balance = 0;
  for (std::size_t at = 0; at < lines.size(); at += kVectorBytes) {
    const char* from = lines.data() + at;
    const Vector second = vector_at(from + 1);
    const Vector zeros =
        both(both(equals(vector_at(from), ' '), equals(second, '0')),
             both(equals(vector_at(from + 2), ' '), in_range(vector_at(from + 3), '0', '9')));
    const Vector changed = simde_mm_xor_si128(second, both(zeros, repeated('0' ^ '*')));
    std::memcpy(to + at + 1, &changed, sizeof changed);
    const Vector inside = first_bytes(lines.size() - at);
    balance +=
        count_of(both(inside, zeros)) - count_of(both(inside, equals(vector_at(from), '\n')));
  }
  return balance == 0;
}

/// Puts `*` in a column of whole cost lines. Blanks fill up what a longer number leaves.
inline void repeat_column(char* at, const char* end, std::size_t column) {
  // In well-formed cost lines, only blanks and the newline are no higher than a space.
  for (; at < end; ++at) {
    // The usual line of JIT code: `+4 0 120`.
    const Vector bytes = vector_at(at);
    const std::size_t blank = leading(in_range(bytes, '!', '~'));
    const std::size_t length = find_in(bytes, '\n');
    if (column == 1 && length < kVectorBytes && has_key(at + blank, " 0 ")) {
      at[blank + 1] = '*';
      at += length;
      continue;
    }
    for (std::size_t skipped = 0; skipped < column; ++skipped) {
      while (*++at > ' ') {
      }
      while (*++at <= ' ') {
      }
    }
    for (*at = '*'; *++at > ' ';) *at = ' ';
    while (*at != '\n') ++at;
  }
}

}  // namespace jitfix::callgrind
