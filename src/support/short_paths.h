#pragma once

#include <set>
#include <string>
#include <string_view>

namespace jitfix {

/// Tells paths apart by as few of their last parts as it takes.
class ShortPaths {
 public:
  void add(std::string_view path) { reversed_.emplace(path.rbegin(), path.rend()); }
  /// The shortest end of `path`, in whole parts, that no other path has.
  std::string_view shorten(std::string_view path) const;

 private:
  std::set<std::string> reversed_;
};

}  // namespace jitfix
