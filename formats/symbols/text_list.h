#pragma once

#include <optional>

#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// What the second number of a line is.
enum class SecondNumber { kEnd, kSize };

/// Reads a list with one piece of code per line. Both numbers are hexadecimal, with or without
/// `0x`, and the name is the rest of the line:
///
///     0xSTART 0xEND name     a range file; END is exclusive
///     START SIZE name        a perf map
///
/// Java's perf map has `0x` on both numbers, so spelling cannot tell the two apart. Unless
/// `meaning` is given, the numbers of the whole file decide: an end lies above its start, a size
/// far below. Returns the meaning that was used.
SecondNumber read_text_list(Input& input, SymbolSink& sink, std::optional<SecondNumber> meaning);

inline void read_range_file(Input& input, SymbolSink& sink) {
  read_text_list(input, sink, SecondNumber::kEnd);
}
inline void read_perf_map(Input& input, SymbolSink& sink) {
  read_text_list(input, sink, SecondNumber::kSize);
}

}  // namespace jitfix::symbols
