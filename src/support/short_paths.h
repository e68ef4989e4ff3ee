#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace jitfix {

/// Tells paths apart by as few of their last parts as it takes.
class ShortPaths {
 public:
  void add(std::string_view path);
  /// The shortest end of `path`, in whole parts, that no other path has. It never reaches into the
  /// folder that all paths with its base name lie in.
  std::string_view shorten(std::string_view path) const;

 private:
  std::set<std::string> reversed_;
  std::map<std::string, std::string, std::less<>> common_folders_;  ///< By base name.
};

}  // namespace jitfix
