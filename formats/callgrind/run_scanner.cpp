#include "callgrind/run_scanner.h"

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

/// By length, the ones that hide what follows a line. A line that is too long is hidden whole.
constexpr auto kFillers = [] {
  std::array<std::array<std::uint8_t, kShortLineBytes>, kShortLineBytes + 1> fillers{};
  for (std::size_t length = 0; length <= kShortLineBytes; ++length) {
    for (std::size_t at = (length + 1) % fillers.size(); at < kShortLineBytes; ++at) {
      fillers[length][at] = 0xff;
    }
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

[[gnu::always_inline]] inline const RunScanner::Memo* RunScanner::recall(const char* line,
                                                                         std::size_t length) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const Key key{word_at(line) | word_at(kFillers[length].data()),
                word_at(line + sizeof key.low) | word_at(&kFillers[length][sizeof key.low])};
  Memo& memo = memos_[(key.low + key.high) * kGoldenRatio >> (64 - kMemoBits)];
  if (memo.key.low == key.low && memo.key.high == key.high) [[likely]] {
    return &memo;
  }
  return length < kShortLineBytes && learn(line, key, memo) ? &memo : nullptr;
}

bool RunScanner::learn(const char* line, Key key, Memo& memo) const {
  Memo learnt{key};
  if (columns_ > 2 || is_digit(*line) || !take_column(line, learnt.step)) return false;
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
  RunSummary run;
  const char* line = text.data();
  const char* limit = line + text.size();
  // Copies, which can stay in registers.
  Address address = position[0];
  std::uint64_t second = position[1];
  Cost cost = 0;
  for (; line < limit && starts_cost_line(*line); ++run.lines) {
    const std::size_t length = short_line_length(line);
    if (const Memo* memo = recall(line, length)) [[likely]] {
      if (!accepts(address + widened(memo->step))) break;
      address += widened(memo->step);
      second = (second & widened(memo->second_keep)) + widened(memo->second_add);
      cost += memo->cost;
      line += length + 1;
    } else {
      Position next{address, second, position[2]};
      const char* costs = scan_position(line, columns, next);
      if (costs != nullptr && !accepts(next[0])) break;
      const char* newline = scan_costs(costs, sums);
      run.malformed = newline == nullptr;
      if (run.malformed) break;
      std::tie(address, second, position[2]) = std::tie(next[0], next[1], next[2]);
      line = newline + 1;
    }
    run.addresses.include(address);
  }
  position[0] = address;
  position[1] = second;
  sums.front() += cost;
  run.end = line;
  return run;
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
  Cost cost = 0;
  while (line < text.data() + text.size() && starts_cost_line(*line)) {
    const std::size_t length = short_line_length(line);
    if (const Memo* memo = recall(line, length)) [[likely]] {
      cost += memo->cost;
      line += length + 1;
    } else {
      Position ignored{};
      line = scan_costs(scan_position(line, columns, ignored), sums);
      if (line++ == nullptr) return nullptr;
    }
  }
  sums.front() += cost;
  return line;
}

}  // namespace jitfix::callgrind
