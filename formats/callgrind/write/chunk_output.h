#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "callgrind/read/run_scanner.h"
#include "io/buffer.h"
#include "io/output.h"

namespace jitfix::callgrind {

/// The output for one chunk, before it goes to the file. It keeps the promise that totals never
/// change: the text of each rewritten block is read back, and its costs are compared with the
/// block's. It refers to the chunk, and must not outlast it.
class ChunkOutput {
 public:
  void clear();

  /// Adds text of the chunk as it is.
  void copy(std::string_view text);
  /// Where other text is added.
  Buffer& buffer();
  /// The text from `begin` up to the end stands for a block that had `self_costs`.
  void expect(std::size_t begin, std::span<const Wide> self_costs, const Layout& layout);

  /// Throws unless all rewritten blocks have kept their costs.
  void audit();
  std::string_view text() { return buffer_.size() == 0 ? copied_ : buffer().view(); }

 private:
  struct Expectation {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t columns = 0;
    std::size_t events = 0;
    std::span<const Wide> self_costs;
  };

  bool is_met(const Expectation& expectation);

  Buffer buffer_;
  /// Comes after the buffer. Most chunks do not change, and are never copied into it.
  std::string_view copied_;
  std::vector<Expectation> expectations_;

  RunScanner scanner_;
  Sums found_;
};

/// Each with a space before it.
std::string format_sums(const Sums& sums);

/// Writes and empties `text`. An Error unless its cost lines add up to `totals`.
void write_checked(Output& output, ChunkOutput& text, const Sums& totals, std::size_t columns = 1);

}  // namespace jitfix::callgrind
