#pragma once

#include <algorithm>
#include <string_view>

#include "callgrind/read/cost_line.h"
#include "callgrind/read/short_lines.h"

namespace jitfix::callgrind {

/// What some consecutive cost lines amount to.
struct RunSummary {
  const char* end = nullptr;  ///< Of the last line that counts, after its newline.
  std::size_t lines = 0;
  Extent addresses;  ///< Of column 0.
  bool malformed = false;
};

/// Checks and adds up cost lines, which is where most of the time goes. A run has only a few lines,
/// so the usual ones are read inline. Text must be in a padded Buffer.
class RunScanner {
 public:
  /// Scans the cost lines that `text` begins with, moving `position` and adding to `sums`. It stops
  /// before a line whose column 0 is not `within`.
  [[gnu::always_inline]] RunSummary scan(std::string_view text, std::size_t columns,
                                         Position& position, Sums& sums,
                                         Extent within = Extent::everything()) {
    short_lines_.set_columns(columns);
    const char* limit = text.data() + text.size();
    RunSummary run{text.data(), 0, {}, false};
    while (true) {
      take_short_lines(run, limit, position, sums.front(), within);
      if (run.end >= limit || !starts_cost_line(*run.end)) return run;
      if (learn_new_shape(run.end, sums)) continue;
      const char* end = take_line(run.end, columns, position, sums, within);
      run.malformed = end == nullptr;
      if (run.malformed || end == run.end) return run;
      run.end = end;
      run.addresses.include(position[0]);
      ++run.lines;
    }
  }

  /// Only adds to `sums`. Returns where the cost lines end, or null if one is malformed.
  [[gnu::always_inline]] const char* add_up(std::string_view text, std::size_t columns,
                                            Sums& sums) {
    Position ignored{};
    const RunSummary run = scan(text, columns, ignored, sums);
    return run.malformed ? nullptr : run.end;
  }

  ShortLineReader& short_lines(std::size_t columns) {
    short_lines_.set_columns(columns);
    return short_lines_;
  }

 private:
  [[gnu::always_inline]] void take_short_lines(RunSummary& run, const char* limit,
                                               Position& position, Wide& sum, Extent within) const {
    limit = run.end + std::min(limit - run.end, ShortLines::kMostBytes);
    // Copies, which can stay in registers.
    const Address start = position[0];
    Address lowest = run.addresses.first;
    Address highest = run.addresses.last;
    ShortLines lines(run.end);
    const auto take = [&](std::size_t length) __attribute__((always_inline)) {
      ShortLines more = lines;
      if (more.end() >= limit || *more.end() >= '0' || !short_lines_.add_known(more, length)) {
        return false;
      }
      const Address address = start + static_cast<Address>(std::int64_t{more.step()});
      if (!within.contains(address)) return false;
      if (address < lowest) lowest = address;
      if (address > highest) highest = address;
      ++run.lines;
      lines = more;
      return true;
    };
    while (true) {
      const auto [first, second] = lengths_of_two_lines(lines.end());
      if (!take(first) || !take(second)) break;
    }
    run.addresses = {lowest, highest};
    lines.move(position);
    sum += lines.cost();
    run.end = lines.end();
  }

  /// True if the line can now be read as a short one. With several events, few are worth a try.
  bool learn_new_shape(const char* line, const Sums& sums);
  /// Returns the end of any line: null if it is malformed, and `line` if it is not `within`.
  static const char* take_line(const char* line, std::size_t columns, Position& position,
                               Sums& sums, Extent within);

  ShortLineReader short_lines_;
};

}  // namespace jitfix::callgrind
