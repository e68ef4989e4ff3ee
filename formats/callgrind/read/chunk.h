#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgrind/read/block.h"
#include "callgrind/read/run_scanner.h"
#include "io/buffer.h"
#include "support/limits.h"

namespace jitfix::callgrind {

/// A line that sets an object, a file or a function: `fn=(3) write`, `fn=(3)` or `fn=write`.
struct NameLine {
  enum class Key : std::uint8_t {
    kObject,
    kFile,
    kInlinedFile,
    kFunction,
    kCalleeObject,
    kCalleeFile,
    kCallee,
    kJumpFile,
    kJumpFunction,
    kCaller,
  };

  Key key = Key::kObject;
  bool has_number = false;
  std::uint32_t records_before = 0;
  std::uint64_t number = 0;
  std::string_view text;
};

/// Whole blocks of a profile, checked and taken apart, but with their names not yet looked up. That
/// needs so little of what came before that chunks can be lexed side by side.
struct Chunk {
  /// Small enough that a chunk and all that is made of it fit the processor's cache.
  static constexpr std::size_t kUsualBytes = limits::kMiB / 4;

  /// What lexing needs to know of the text before.
  struct State {
    std::size_t columns = 1;
    std::size_t events = 0;
    Position position{};
  };

  /// A block, with the ends of its parts in the vectors below.
  struct Outline {
    Block block;
    std::size_t records_end = 0;
    std::size_t name_lines_end = 0;
    std::size_t costs_end = 0;
    std::size_t mentions_end = 0;
  };

  struct Fault {
    const char* line = nullptr;
    std::string cause;
  };

  /// Whether the result holds although the profile turns out to be in `state` at its start.
  bool holds_for(const State& state) const {
    // Without a position of its own, the chunk hands on the one that it started with.
    const bool position_matters = needs_start_position || !has_positions;
    return state.columns == start.columns && state.events == start.events &&
           (!position_matters || state.position == start.position);
  }

  Buffer text;
  bool is_last = false;

  std::vector<Outline> outlines;
  std::vector<Record> records;
  std::vector<NameLine> name_lines;
  Sums costs;
  std::vector<Mention> mentions;  ///< From the reader.
  std::size_t lines = 0;
  State start;
  State end;
  bool has_positions = false;
  bool needs_start_position = false;
  bool has_odd_header = false;
  bool is_torn = false;
  std::optional<Fault> fault;  ///< It comes after all outlines.

  RunScanner scanner;
};

/// Takes the chunk's text apart as if the profile were in `state` at its start.
void lex(Chunk& chunk, Chunk::State state);

}  // namespace jitfix::callgrind
