#pragma once

#include <set>

#include "io/file.h"

namespace jitfix {

/// The absolute path without links, dots or a closing slash. It need not exist.
fs::path resolved(const fs::path& path);
/// Whether `path` is `place` or is inside it. Both must be resolved, or relative to one place.
bool lies_in(const fs::path& path, const fs::path& place);
/// For messages: relative, if `path` lies in the working directory.
std::string shown_path(const fs::path& path);
/// Whether `path` is `-`, a pipe or a device.
bool is_stream_path(const fs::path& path);
/// Whether two paths lead to one file, which need not exist yet.
bool same_file(const fs::path& a, const fs::path& b);

/// Files that no output may replace.
class Places {
 public:
  /// A stream cannot be replaced, and is left out.
  void add(const fs::path& path);
  /// One that is `output` or lies in it, as its resolved path. Null if there is none.
  const fs::path* replaced_by(const fs::path& output) const;

 private:
  std::set<fs::path> places_;
};

}  // namespace jitfix
