#include "callgrind/read/cost_line.h"

namespace jitfix::callgrind {

const char* scan_long_number(const char* begin, const char* end, std::uint64_t& value) {
  const std::string_view text(begin, static_cast<std::size_t>(end - begin));
  const auto parsed = has_hex_prefix(text) ? parse_hex(text) : parse_decimal(text);
  value = parsed.value_or(0);
  return parsed ? end : nullptr;
}

const char* scan_odd_cost(const char* at, Wide& sum) {
  const char sign = *at;
  if (sign == '*' || sign == '.') return at + 1;
  if (sign != '+' && sign != '-') return nullptr;
  std::uint64_t value = 0;
  at = scan_number(at + 1, value);
  sum += sign == '+' ? Wide{value} : -Wide{value};
  return at;
}

void add_and_grow(std::string_view costs, Sums& sums) {
  std::size_t count = 0;
  for (std::string_view rest = costs; !take_word(rest).empty();) ++count;
  if (count > sums.size()) sums.resize(count);
  if (count > 0) scan_costs(costs.data(), sums);
}

void add_cost_lines(std::string_view text, std::size_t columns, Sums& sums) {
  for_each_cost_line(text, columns, {}, [&](const Position& /*position*/, std::string_view costs) {
    scan_costs(costs.data(), sums);
  });
}

}  // namespace jitfix::callgrind
