#pragma once

#include <string>

#include "callgrind/read/chunk.h"
#include "io/input.h"

namespace jitfix::callgrind {

/// Cuts a profile into chunks before `fn=` lines. Where it cuts depends on the content alone.
class ChunkCutter {
 public:
  explicit ChunkCutter(Input& input) : input_(input) {}

  /// Gives `chunk` the next text. False at the end.
  bool cut(Chunk& chunk);

 private:
  /// Reads on until `text` holds a place to cut, and returns that.
  std::size_t read_past_a_cut(Buffer& text);

  Input& input_;
  std::string rest_;  ///< What was read beyond the latest cut.
};

}  // namespace jitfix::callgrind
