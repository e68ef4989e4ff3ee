#pragma once

#include <optional>
#include <string_view>

#include "io/file.h"

namespace jitfix::record {

/// Finds the files that come with jitfix and are loaded into the recorded program.
///
/// Their paths go into variables such as LD_PRELOAD, which cannot quote a space or a colon. A file
/// with such a path is reached through a temporary link, which lasts as long as this object.
class Helpers {
 public:
  Helpers() = default;
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;
  ~Helpers();

  /// Looks beside the program, as in the build folder, and where the file is installed.
  std::optional<fs::path> find(std::string_view name);

  /// The message for a file that `find` has not found.
  static std::string absence_of(std::string_view name);

 private:
  fs::path link_to(const fs::path& path);

  fs::path links_;  ///< A folder; empty until it is needed.
};

}  // namespace jitfix::record
