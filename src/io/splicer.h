#pragma once

#include <string_view>

#include "io/output.h"
#include "support/text.h"

namespace jitfix {

/// Writes a text with some of its parts replaced, and every other byte as it is.
class Splicer {
 public:
  Splicer(Output& output, std::string_view text) : output_(output), unwritten_(text) {}

  /// `part` is a view into the text, after those that were replaced before. It may be empty.
  void replace(std::string_view part, std::string_view replacement) {
    const std::size_t offset = offset_in(unwritten_, part);
    output_.write(unwritten_.substr(0, offset));
    output_.write(replacement);
    unwritten_.remove_prefix(offset + part.size());
  }
  void finish() { output_.write(unwritten_); }

 private:
  Output& output_;
  std::string_view unwritten_;
};

}  // namespace jitfix
