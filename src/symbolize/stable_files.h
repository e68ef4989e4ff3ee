#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/short_paths.h"

namespace jitfix {

/// Calls source files by names that do not depend on where a project was checked out.
class StableFiles {
 public:
  void add(std::string_view file);
  /// For a file that a source map names. Maps are read only as they are needed, so its name must
  /// not depend on other such files. It keeps as much of its path as sets it apart from its script.
  void add_original(std::string_view file, std::string_view script, std::string_view script_path);
  /// The result points into `file`.
  std::string_view name_of(std::string_view file) const;

 private:
  ShortPaths own_files_;
  ShortPaths package_files_;
  std::map<std::string, std::size_t, std::less<>> originals_;  ///< With where their names begin.
};

}  // namespace jitfix
