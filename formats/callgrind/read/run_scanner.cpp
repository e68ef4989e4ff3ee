#include "callgrind/read/run_scanner.h"

#include <tuple>

namespace jitfix::callgrind {

template <typename Filter>
[[gnu::always_inline]] inline RunSummary RunScanner::scan_while(std::string_view text,
                                                                std::size_t columns,
                                                                Position& position, Sums& sums,
                                                                Filter accepts) {
  short_lines_.set_columns(columns);
  const char* line = text.data();
  const char* limit = line + text.size();
  // Copies, which can stay in registers.
  Address address = position[0];
  std::uint64_t second = position[1];
  Cost cost = 0;
  Extent addresses;
  std::size_t lines = 0;
  bool malformed = false;
  for (; line < limit && starts_cost_line(*line); ++lines) {
    if (ShortLine brief; short_lines_.read(line, brief)) [[likely]] {
      if (!accepts(address + brief.step)) break;
      brief.move(address, second);
      cost += brief.cost;
      line = brief.newline + 1;
    } else {
      Position next{address, second, position[2]};
      const char* costs = scan_position(line, columns, next);
      if (costs != nullptr && !accepts(next[0])) break;
      const char* newline = scan_costs(costs, sums);
      malformed = newline == nullptr;
      if (malformed) break;
      std::tie(address, second, position[2]) = std::tie(next[0], next[1], next[2]);
      line = newline + 1;
    }
    addresses.include(address);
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
  short_lines_.set_columns(columns);
  const char* line = text.data();
  const char* limit = line + text.size();
  Cost cost = 0;
  for (; line < limit && starts_cost_line(*line); ++line) {
    if (ShortLine brief; short_lines_.read(line, brief)) [[likely]] {
      cost += brief.cost;
      line = brief.newline;
      continue;
    }
    Position ignored{};
    line = scan_costs(scan_position(line, columns, ignored), sums);
    if (line == nullptr) return nullptr;
  }
  sums.front() += cost;
  return line;
}

}  // namespace jitfix::callgrind
