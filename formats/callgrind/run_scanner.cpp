#include "callgrind/run_scanner.h"

#include <bit>
#include <cstring>
#include <utility>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace jitfix::callgrind {
namespace {

constexpr std::size_t kKeyBytes = 16;

/// Up to and including the newline; kKeyBytes for a line that is as long or longer.
std::size_t short_line_length(const char* line) {
#if defined(__SSE2__)
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(line));
  const int newlines = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')));
  return static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(newlines) | 0x8000U)) + 1;
#else
  return std::min(std::string_view(line, kKeyBytes).find('\n'), kKeyBytes - 1) + 1;
#endif
}

std::uint64_t word_at(const void* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Eight bytes of a line, from `offset` on, with those from `length` on set to zero.
std::uint64_t masked_word(const char* line, std::size_t offset, std::size_t length) {
  static constexpr std::array<std::int8_t, 2 * kKeyBytes> kMasks = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                                    -1, -1, -1, -1, -1, -1, -1, -1};
  return word_at(line + offset) & word_at(kMasks.data() + kKeyBytes - length + offset);
}

std::uint64_t moved(std::uint64_t column, std::int64_t keep, std::int64_t add) {
  return (column & static_cast<std::uint64_t>(keep)) + static_cast<std::uint64_t>(add);
}

/// Takes the decimal digits at `at`, of which a short line has too few to overflow.
std::int64_t take_digits(const char*& at) {
  std::int64_t value = 0;
  for (; is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return value;
}

}  // namespace

RunSummary RunScanner::scan(std::string_view text, std::size_t columns, Position& position,
                            Sums& sums, const Extent& within) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  if (std::exchange(columns_, columns) != columns) memos_.assign(std::size_t{1} << kMemoBits, {});

  RunSummary run;
  const char* line = text.data();
  const char* limit = line + text.size();
  Cost cost = 0;
  for (; line < limit; ++run.lines) {
    const std::size_t length = short_line_length(line);
    const Key key{masked_word(line, 0, length), masked_word(line, sizeof key.low, length)};
    Memo& memo = memos_[(key.low + 3 * key.high) * kGoldenRatio >> (64 - kMemoBits)];
    if (memo.key.low != key.low || memo.key.high != key.high) [[unlikely]] {
      if (!starts_cost_line(*line)) break;
      if (length == kKeyBytes || !learn(line, key, memo)) {
        const char* next = scan_unusual_line(line, position, sums, within, run);
        if (std::exchange(line, next) == next) break;
        continue;
      }
    }
    const std::uint64_t address = moved(position[0], memo.keep[0], memo.add[0]);
    if (!within.contains(address)) break;
    position[0] = address;
    position[1] = moved(position[1], memo.keep[1], memo.add[1]);
    cost += memo.cost;
    run.addresses.include(address);
    line += length;
  }
  sums.front() += cost;
  run.end = line;
  return run;
}

/// False for a line that a memo cannot describe.
bool RunScanner::learn(const char* line, Key key, Memo& memo) const {
  Memo learnt{key};
  if (columns_ > learnt.add.size()) return false;
  for (std::size_t column = 0; column < columns_; ++column) {
    const char sign = *line;
    if (is_digit(sign)) learnt.keep[column] = 0;
    if (sign == '*' || ((sign == '+' || sign == '-') && is_digit(line[1]))) ++line;
    const std::int64_t value = sign == '*' ? 0 : take_digits(line);
    if (sign == ' ' || *line++ != ' ' || !std::in_range<std::int32_t>(value)) return false;
    learnt.add[column] = static_cast<std::int32_t>(sign == '-' ? -value : value);
  }
  const std::int64_t cost = take_digits(line);
  if (!std::in_range<std::uint32_t>(cost) || *skip_blanks(line) != '\n') return false;
  learnt.cost = static_cast<std::uint32_t>(cost);
  memo = learnt;
  return true;
}

/// Returns the next line, or this one if the run ends before it.
const char* RunScanner::scan_unusual_line(const char* line, Position& position, Sums& sums,
                                          const Extent& within, RunSummary& run) const {
  Position next = position;
  const char* costs = scan_position(line, columns_, next);
  if (costs != nullptr && !within.contains(next[0])) return line;
  const char* newline = scan_costs(costs, sums);
  run.malformed = newline == nullptr;
  if (run.malformed) return line;
  position = next;
  run.addresses.include(position[0]);
  return newline + 1;
}

}  // namespace jitfix::callgrind
