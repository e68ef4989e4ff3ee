#pragma once

#include <optional>
#include <string_view>

#include "io/file.h"

namespace jitfix::record {

/// A file that comes with jitfix: beside it in the build folder, or where it is installed.
inline std::optional<fs::path> find_helper(std::string_view name) {
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const char* place : {".", "../lib/jitfix", "../share/lua/5.1"}) {
    const fs::path path = (folder / place / name).lexically_normal();
    if (fs::exists(path, ignored)) return path;
  }
  return std::nullopt;
}

}  // namespace jitfix::record
