#include "callgrind/read/run_scanner.h"

namespace jitfix::callgrind {

struct RunScanner::Progress {
  RunSummary summary;
  Position& position;
};

bool RunScanner::take_other_line(Progress& run, std::size_t columns, Sums& sums,
                                 const Extent& within) {
  RunSummary& summary = run.summary;
  if (ShortLine known; short_lines_.read_known(summary.end, known)) return false;
  if (sums.size() == 1 && short_lines_.learn(summary.end)) return true;
  Position next = run.position;
  const char* costs = scan_position(summary.end, columns, next);
  if (costs != nullptr && !within.contains(next[0])) return false;
  const char* newline = scan_costs(costs, sums);
  summary.malformed = newline == nullptr;
  if (summary.malformed) return false;
  run.position = next;
  summary.addresses.include(next[0]);
  ++summary.lines;
  summary.end = newline + 1;
  return true;
}

template <typename Filter>
[[gnu::always_inline]] inline RunSummary RunScanner::scan_while(std::string_view text,
                                                                std::size_t columns,
                                                                Position& position, Sums& sums,
                                                                Filter accepts,
                                                                const Extent& within) {
  short_lines_.set_columns(columns);
  const char* limit = text.data() + text.size();
  Progress run{{text.data(), 0, {}, false}, position};
  do {
    // Copies, which can stay in registers.
    RunSummary summary = run.summary;
    Address address = position[0];
    std::uint64_t second = position[1];
    Cost cost = 0;
    for (ShortLine line; summary.end < limit && *summary.end < '0' &&
                         short_lines_.read_known(summary.end, line) && accepts(address + line.step);
         ++summary.lines) {
      line.move(address, second);
      cost += line.cost;
      summary.addresses.include(address);
      summary.end = line.newline + 1;
    }
    run.summary = summary;
    position[0] = address;
    position[1] = second;
    sums.front() += cost;
  } while (run.summary.end < limit && starts_cost_line(*run.summary.end) &&
           take_other_line(run, columns, sums, within));
  return run.summary;
}

RunSummary RunScanner::scan(std::string_view text, std::size_t columns, Position& position,
                            Sums& sums) {
  return scan_while(
      text, columns, position, sums, [](Address) { return true; }, Extent::everything());
}

RunSummary RunScanner::scan(std::string_view text, std::size_t columns, Position& position,
                            Sums& sums, const Extent& within) {
  return scan_while(
      text, columns, position, sums, [within](Address address) { return within.contains(address); },
      within);
}

const char* RunScanner::add_up(std::string_view text, std::size_t columns, Sums& sums) {
  short_lines_.set_columns(columns);
  const char* line = text.data();
  const char* limit = line + text.size();
  Cost cost = 0;
  for (; line < limit && starts_cost_line(*line); ++line) {
    if (ShortLine brief; sums.size() == 1 && *line < '0' && short_lines_.read(line, brief))
        [[likely]] {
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
