#pragma once

#include "io/line_reader.h"
#include "support/text.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// Calls `visit(text, number)` for each line of a symbol file that is not blank. A lone CR ends a
/// line too.
template <typename Visitor>
void for_each_line(Input& input, SymbolSink& sink, Visitor visit) {
  for (LineReader lines(input); lines.next();) {
    const bool has_end = lines.raw().ends_with('\n') || lines.raw().ends_with('\r');
    // What is left of a name can be another function's.
    if (!has_end && input.cut_short()) {
      return sink.skip(Place::line(lines.number()), "it is cut off");
    }
    if (!has_end) sink.lacks_newline(lines.number());
    for (std::string_view rest = lines.text(); !rest.empty();) {
      const std::string_view text = take_until(rest, '\r');
      if (!trim(text).empty()) visit(text, lines.number());
    }
  }
}

}  // namespace jitfix::symbols
