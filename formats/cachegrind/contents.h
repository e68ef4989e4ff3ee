#pragma once

#include "callgrind/read/block.h"
#include "callgrind/read/header.h"
#include "io/input.h"
#include "support/diagnostics.h"

namespace jitfix::cachegrind {

/// Begins the `desc:` line of a file that has been split.
inline constexpr std::string_view kMark = "jitfix: ";

/// Whether these are cost lines under `fl=???` and `fn=???`.
bool is_unnamed_cost(const callgrind::Record& record, const callgrind::Block& block,
                     const callgrind::Names& names);

/// Whether the block is the `summary:` line that ends a part.
bool is_summary(const callgrind::Block& block, const callgrind::Layout& layout);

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
  bool has_summary = false;    ///< After its last cost.
  bool has_only_lines = true;  ///< Whether all positions are plain line numbers.
  Diagnostics diagnostics;
};

}  // namespace jitfix::cachegrind
