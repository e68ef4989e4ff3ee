#include "support/short_paths.h"

#include <algorithm>

namespace jitfix {

std::string_view ShortPaths::shorten(std::string_view path) const {
  const std::string reversed(path.rbegin(), path.rend());
  const auto common_with = [&](const std::string& other) {
    return static_cast<std::size_t>(std::ranges::mismatch(reversed, other).in1 - reversed.begin());
  };
  // In this order, its neighbours have the most in common with it.
  const auto [first, after] = reversed_.equal_range(reversed);
  const std::size_t common =
      std::max(first != reversed_.begin() ? common_with(*std::prev(first)) : 0,
               after != reversed_.end() ? common_with(*after) : 0);
  return path.substr(path.size() - std::min(reversed.find('/', common), path.size()));
}

}  // namespace jitfix
