#include "support/short_paths.h"

#include <algorithm>

#include "support/text.h"

namespace jitfix {

void ShortPaths::add(std::string_view path) {
  reversed_.emplace(path.rbegin(), path.rend());
  std::string& folder =
      common_folders_.try_emplace(std::string(base_name(path)), path).first->second;
  folder.erase(std::ranges::mismatch(folder, path).in1, folder.end());
  folder.resize(folder.rfind('/') + 1);
}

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
  const auto folder = common_folders_.find(base_name(path));
  if (folder != common_folders_.end()) take_prefix(path, folder->second);
  return path.substr(path.size() - std::min(reversed.find('/', common), path.size()));
}

}  // namespace jitfix
