#pragma once

#include <optional>

#include "io/file.h"

namespace jitfix {

/// Tells what has happened to a regular file since it was looked at. Anything else never changes.
class FileWatch {
 public:
  enum class Change { kNone, kGrown, kOverwritten, kReplaced };

  explicit FileWatch(fs::path path);

  Change change() const;

 private:
  fs::path path_;
  std::optional<struct stat> before_;
};

}  // namespace jitfix
