#pragma once

#include <functional>
#include <unordered_set>

#include "format.h"
#include "image/image_builder.h"

namespace jitfix::callgrind {

/// What a pass over a profile has named.
struct Named {
  Coverage coverage;
  /// The symbols that own some cost.
  image::ImageBuilder symbols;
};

/// Rewrites the Callgrind profile in `input`, with named code in `object`. `open_output` may be
/// called a second time, and must then start over.
Named rewrite_profile(const Job& job, Input& input, const std::string& object,
                      const std::function<Output&()>& open_output);

}  // namespace jitfix::callgrind
