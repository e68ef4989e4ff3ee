#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "callgrind/read/cost_line.h"
#include "callgrind/read/line_scan.h"

namespace jitfix::callgrind {

/// What some consecutive cost lines amount to.
struct RunSummary {
  const char* end = nullptr;  ///< Of the last line that counts, after its newline.
  std::size_t lines = 0;
  Extent addresses;  ///< Of column 0.
  bool malformed = false;
};

/// Checks and adds up cost lines, which is where most of the time goes.
///
/// Short lines such as `+4 * 120` recur all the time, and their signs and lengths defeat branch
/// prediction. So what each one does is remembered, and a line that was seen before costs one
/// look-up. Text must be in a padded Buffer.
class RunScanner {
 public:
  /// Scans the cost lines that `text` begins with, moving `position` and adding to `sums`.
  RunSummary scan(std::string_view text, std::size_t columns, Position& position, Sums& sums);
  /// The same, but it stops before a line whose column 0 is not `within`.
  RunSummary scan(std::string_view text, std::size_t columns, Position& position, Sums& sums,
                  const Extent& within);
  /// Only adds to `sums`. Returns where the cost lines end, or null if one is malformed.
  const char* add_up(std::string_view text, std::size_t columns, Sums& sums);

 private:
  /// A line with its newline, filled up with ones.
  struct Key {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
  };

  /// The effect of a line with one cost and one or two columns, of which the first is relative.
  struct alignas(32) Memo {
    Key key;  ///< No line has the default.
    std::int32_t step = 0;
    std::int32_t second_add = 0;
    std::int32_t second_keep = -1;  ///< All ones for a relative column, else 0.
    std::uint32_t cost = 0;
  };

  template <typename Filter>
  RunSummary scan_while(std::string_view text, std::size_t columns, Position& position, Sums& sums,
                        Filter accepts);
  void prepare(std::size_t columns);
  static Key key_of(const char* line, std::size_t length);
  static std::size_t slot_of(const Key& key);
  /// Calls `take(memo)` for the lines from `line` on, and returns the first that is not taken.
  template <typename Taker>
  const char* take_known_lines(const char* line, const char* limit, Taker take) const;
  /// False if the line is known already, or if a memo cannot describe it.
  bool learn(const char* line);

  static constexpr unsigned kMemoBits = 12;
  std::vector<Memo> memos_;
  std::size_t columns_ = 0;
};

}  // namespace jitfix::callgrind
