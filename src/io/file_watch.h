#pragma once

#include <optional>
#include <string>

#include "io/file.h"

namespace jitfix {

/// A text that changes whenever the file does, or a file in the folder. Empty for anything else.
std::string stamp_of(const fs::path& path);

/// Tells what has happened to a regular file since it was looked at. A directory can only grow, and
/// anything else never changes.
class FileWatch {
 public:
  enum class Change { kNone, kGrown, kOverwritten, kReplaced };

  explicit FileWatch(fs::path path);

  Change change() const;

 private:
  fs::path path_;
  std::optional<struct stat> before_;
  /// A file's first and last bytes, or the state of all that is in a directory.
  std::string sample_;
};

}  // namespace jitfix
