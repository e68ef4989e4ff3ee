#include "callgrind/read/run_scanner.h"

namespace jitfix::callgrind {

bool RunScanner::learn_new_shape(const char* line, const Sums& sums) {
  ShortLines known(line);
  return sums.size() == 1 && !is_digit(*line) &&
         !short_lines_.add_known(known, find_in(vector_at(line), '\n')) && short_lines_.learn(line);
}

const char* RunScanner::take_line(const char* line, std::size_t columns, Position& position,
                                  Sums& sums, Extent within) {
  Position next = position;
  const char* costs = scan_position(line, columns, next);
  if (costs != nullptr && !within.contains(next[0])) return line;
  const char* newline = scan_costs(costs, sums);
  if (newline == nullptr) return nullptr;
  position = next;
  return newline + 1;
}

}  // namespace jitfix::callgrind
