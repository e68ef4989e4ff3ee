#include "callgrind/cost_line.h"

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

RunSummary scan_run(const char* begin, const char* limit, std::size_t columns, Position& position,
                    Sums& sums) {
  RunSummary run;
  for (run.end = begin; run.end < limit && starts_cost_line(*run.end); ++run.lines) {
    const char* newline = scan_costs(scan_position(run.end, columns, position), sums);
    if (newline == nullptr) {
      run.malformed = true;
      break;
    }
    run.addresses.include(position[0]);
    run.end = newline + 1;
  }
  return run;
}

}  // namespace jitfix::callgrind
