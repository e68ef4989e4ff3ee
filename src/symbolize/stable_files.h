#pragma once

#include <string_view>

#include "support/short_paths.h"

namespace jitfix {

/// Calls source files by names that do not depend on where a project was checked out.
class StableFiles {
 public:
  void add(std::string_view file);
  /// The result points into `file`.
  std::string_view name_of(std::string_view file) const;

 private:
  ShortPaths own_files_;
  ShortPaths package_files_;
};

}  // namespace jitfix
