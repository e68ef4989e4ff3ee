#pragma once

#include <cstddef>
#include <string>

#include "diff/comparison.h"

namespace jitfix::diff {

/// The sums, and then the `top` functions that have changed most.
std::string as_text(const Comparison& comparison, std::size_t top);
/// The same in GitHub's Markdown.
std::string as_markdown(const Comparison& comparison, std::size_t top);

}  // namespace jitfix::diff
