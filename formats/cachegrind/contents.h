#pragma once

#include "callgrind/read/header.h"
#include "io/input.h"

namespace jitfix::cachegrind {

/// Begins the `desc:` line of a file that has been split.
inline constexpr std::string_view kMark = "jitfix: ";

/// What a Cachegrind file holds, as far as a split needs to know.
struct Contents {
  struct Part {
    callgrind::Sums unnamed;
    callgrind::Sums total;
  };

  /// Reads and checks the whole file, and rewinds it.
  explicit Contents(Input& input);

  bool can_be_split() const;

  callgrind::Header header;
  /// Each ends in a `summary:` line. There are several where users have joined files.
  std::vector<Part> parts;
  bool has_summary = false;  ///< After its last cost.

 private:
  bool is_described_as(std::string_view beginning) const;
};

}  // namespace jitfix::cachegrind
