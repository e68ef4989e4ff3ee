#pragma once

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

/// Checks and adds up cost lines, which is where most of the time goes.
/// Text must be in a padded Buffer.
class RunScanner {
 public:
  /// Scans the cost lines that `text` begins with, moving `position` and adding to `sums`.
  RunSummary scan(std::string_view text, std::size_t columns, Position& position, Sums& sums);
  /// The same, but it stops before a line whose column 0 is not `within`.
  RunSummary scan(std::string_view text, std::size_t columns, Position& position, Sums& sums,
                  const Extent& within);
  /// Only adds to `sums`. Returns where the cost lines end, or null if one is malformed.
  const char* add_up(std::string_view text, std::size_t columns, Sums& sums);

  ShortLineReader& short_lines(std::size_t columns) {
    short_lines_.set_columns(columns);
    return short_lines_;
  }

 private:
  struct Progress;

  template <typename Filter>
  RunSummary scan_while(std::string_view text, std::size_t columns, Position& position, Sums& sums,
                        Filter accepts, const Extent& within);

  /// Takes a line that `short_lines_` has not read, or has it learnt. False if the run ends there.
  bool take_other_line(Progress& run, std::size_t columns, Sums& sums, const Extent& within);

  ShortLineReader short_lines_;
};

}  // namespace jitfix::callgrind
