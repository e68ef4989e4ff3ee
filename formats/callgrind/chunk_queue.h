#pragma once

#include <deque>
#include <future>
#include <memory>

#include "callgrind/lexer.h"
#include "io/input.h"

namespace jitfix::callgrind {

/// Cuts a profile into chunks at `fn=` lines, and has other threads lex the next few while the
/// caller works on one. They go by the latest state that is known, which for Valgrind's profiles is
/// nearly always good enough; when it is not, the chunk is lexed again.
class ChunkQueue {
 public:
  explicit ChunkQueue(Input& input) : input_(input) {}

  /// Null at the end. The chunk is valid until the next call.
  Chunk* next();

 private:
  struct Slot {
    std::unique_ptr<Chunk> chunk;
    std::future<void> lexed;  ///< Declared last, so that it waits before the chunk goes.
  };

  /// How much of the window the next chunk takes; 0 at the end.
  std::size_t find_cut();
  void submit(std::unique_ptr<Chunk> chunk, std::size_t size);

  Input& input_;
  Chunk::State state_;
  std::unique_ptr<Chunk> current_;
  std::deque<Slot> ahead_;
};

}  // namespace jitfix::callgrind
