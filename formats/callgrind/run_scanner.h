#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "callgrind/cost_line.h"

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
/// look-up. Text needs Input::kPadding newlines after it.
class RunScanner {
 public:
  /// Scans the cost lines that `text` begins with, moving `position` and adding to `sums`. It stops
  /// before another kind of line, and before a line whose column 0 is not `within`.
  RunSummary scan(std::string_view text, std::size_t columns, Position& position, Sums& sums,
                  const Extent& within = Extent::everything());

 private:
  /// A line with its newline, filled up with zeros.
  struct Key {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
  };

  /// The effect of a line with one or two columns and one cost.
  struct Memo {
    Key key = {'\n', '\n'};  ///< Which no line has.
    std::array<std::int32_t, 2> add{};
    std::array<std::int8_t, 2> keep = {-1, -1};  ///< All ones for a relative column, else 0.
    std::uint32_t cost = 0;
  };

  bool learn(const char* line, Key key, Memo& memo) const;
  const char* scan_unusual_line(const char* line, Position& position, Sums& sums,
                                const Extent& within, RunSummary& run) const;

  static constexpr unsigned kMemoBits = 12;
  std::vector<Memo> memos_;
  std::size_t columns_ = 0;
};

}  // namespace jitfix::callgrind
