#include "callgrind/read/run_scanner.h"

#include <cstring>
#include <tuple>
#include <utility>

namespace jitfix::callgrind {
namespace {

std::uint64_t word_at(const void* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// By length, the ones that hide what follows a line.
constexpr auto kFillers = [] {
  std::array<std::array<std::uint8_t, kShortLineBytes>, kShortLineBytes> fillers{};
  for (std::size_t length = 0; length < kShortLineBytes; ++length) {
    for (std::size_t at = length + 1; at < kShortLineBytes; ++at) fillers[length][at] = 0xff;
  }
  return fillers;
}();

constexpr std::uint64_t widened(std::int32_t number) {
  return static_cast<std::uint64_t>(std::int64_t{number});
}

/// Takes the decimal digits at `at`, of which a short line has too few to overflow.
std::int64_t take_digits(const char*& at) {
  std::int64_t value = 0;
  for (; is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return value;
}

/// Takes a column and the space after it, if it is plain decimal.
bool take_column(const char*& at, std::int32_t& value) {
  const char sign = *at;
  if (sign == '*' || ((sign == '+' || sign == '-') && is_digit(at[1]))) ++at;
  const std::int64_t digits = sign == '*' ? 0 : take_digits(at);
  value = static_cast<std::int32_t>(sign == '-' ? -digits : digits);
  return sign != ' ' && *at++ == ' ' && std::in_range<std::int32_t>(digits);
}

}  // namespace

void RunScanner::prepare(std::size_t columns) {
  if (columns_ == columns) return;
  columns_ = columns;
  memos_.assign(std::size_t{1} << kMemoBits, {});
}

[[gnu::always_inline]] inline RunScanner::Key RunScanner::key_of(const char* line,
                                                                 std::size_t length) {
  return {word_at(line) | word_at(kFillers[length].data()),
          word_at(line + sizeof(Key::low)) | word_at(&kFillers[length][sizeof(Key::low)])};
}

[[gnu::always_inline]] inline std::size_t RunScanner::slot_of(const Key& key) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return (key.low + key.high) * kGoldenRatio >> (64 - kMemoBits);
}

template <typename Taker>
[[gnu::always_inline]] inline const char* RunScanner::take_known_lines(const char* line,
                                                                       const char* limit,
                                                                       Taker take) const {
  return take_short_lines(line, [&, memos = memos_.data()](const char* at, std::size_t length) {
    if (at >= limit || *at > '9' || length >= kShortLineBytes) return false;
    const Key key = key_of(at, length);
    const Memo& memo = memos[slot_of(key)];
    return memo.key.low == key.low && memo.key.high == key.high && take(memo);
  });
}

bool RunScanner::learn(const char* line) {
  const auto length = static_cast<std::size_t>(std::countr_zero(newlines_in(line)));
  if (columns_ > 2 || is_digit(*line) || length >= kShortLineBytes) return false;
  Memo learnt{key_of(line, length)};
  Memo& memo = memos_[slot_of(learnt.key)];
  if (memo.key.low == learnt.key.low && memo.key.high == learnt.key.high) return false;
  if (!take_column(line, learnt.step)) return false;
  if (columns_ == 2) {
    if (is_digit(*line)) learnt.second_keep = 0;
    if (!take_column(line, learnt.second_add)) return false;
  }
  const std::int64_t cost = take_digits(line);
  if (!std::in_range<std::uint32_t>(cost) || *skip_blanks(line) != '\n') return false;
  learnt.cost = static_cast<std::uint32_t>(cost);
  memo = learnt;
  return true;
}

template <typename Filter>
RunSummary RunScanner::scan_while(std::string_view text, std::size_t columns, Position& position,
                                  Sums& sums, Filter accepts) {
  prepare(columns);
  const char* line = text.data();
  const char* limit = line + text.size();
  // Copies, which can stay in registers.
  Address address = position[0];
  std::uint64_t second = position[1];
  Cost cost = 0;
  Extent addresses;
  std::size_t lines = 0;
  bool malformed = false;
  while (true) {
    line = take_known_lines(line, limit, [&](const Memo& memo) {
      if (!accepts(address + widened(memo.step))) return false;
      address += widened(memo.step);
      second = (second & widened(memo.second_keep)) + widened(memo.second_add);
      cost += memo.cost;
      addresses.include(address);
      ++lines;
      return true;
    });
    if (line >= limit || !starts_cost_line(*line)) break;
    if (learn(line)) continue;

    Position next{address, second, position[2]};
    const char* costs = scan_position(line, columns, next);
    if (costs != nullptr && !accepts(next[0])) break;
    const char* newline = scan_costs(costs, sums);
    malformed = newline == nullptr;
    if (malformed) break;
    std::tie(address, second, position[2]) = std::tie(next[0], next[1], next[2]);
    addresses.include(address);
    ++lines;
    line = newline + 1;
  }
  position[0] = address;
  position[1] = second;
  sums.front() += cost;
  return {line, lines, addresses, malformed};
}

RunSummary RunScanner::scan(std::string_view text, std::size_t columns, Position& position,
                            Sums& sums) {
  return scan_while(text, columns, position, sums, [](Address) { return true; });
}

RunSummary RunScanner::scan(std::string_view text, std::size_t columns, Position& position,
                            Sums& sums, const Extent& within) {
  return scan_while(text, columns, position, sums,
                    [within](Address address) { return within.contains(address); });
}

const char* RunScanner::add_up(std::string_view text, std::size_t columns, Sums& sums) {
  prepare(columns);
  const char* line = text.data();
  const char* limit = line + text.size();
  Cost cost = 0;
  while (true) {
    line = take_known_lines(line, limit, [&](const Memo& memo) {
      cost += memo.cost;
      return true;
    });
    if (line >= limit || !starts_cost_line(*line)) break;
    if (learn(line)) continue;

    Position ignored{};
    line = scan_costs(scan_position(line, columns, ignored), sums);
    if (line++ == nullptr) return nullptr;
  }
  sums.front() += cost;
  return line;
}

}  // namespace jitfix::callgrind
