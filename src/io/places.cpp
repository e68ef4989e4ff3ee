#include "io/places.h"

#include <algorithm>

namespace jitfix {

fs::path resolved(const fs::path& path) {
  std::error_code problem;
  fs::path result = fs::weakly_canonical(fs::absolute(path), problem);
  if (problem) result = fs::absolute(path);
  return result.has_filename() ? result : result.parent_path();
}

bool lies_in(const fs::path& path, const fs::path& place) {
  return std::mismatch(place.begin(), place.end(), path.begin(), path.end()).first == place.end();
}

std::string shown_path(const fs::path& path) {
  const fs::path here = resolved(".");
  return path.is_absolute() && lies_in(path, here) ? path.lexically_relative(here) : path;
}

bool is_stream_path(const fs::path& path) {
  std::error_code ignored;
  // These lead to whatever the shell has opened, which is not ours to replace even if it is a file.
  const bool is_descriptor = path.native().starts_with("/dev/std") ||
                             path.native().starts_with("/dev/fd/") ||
                             path.native().starts_with("/proc/self/fd/");
  return path == kStandardStream || is_descriptor || fs::is_other(path, ignored);
}

bool same_file(const fs::path& a, const fs::path& b) {
  if (is_stream_path(a) || is_stream_path(b)) return false;
  std::error_code ignored;
  return fs::equivalent(a, b, ignored) || resolved(a) == resolved(b);
}

void Places::add(const fs::path& path) {
  if (!path.empty() && !is_stream_path(path)) places_.insert(resolved(path));
}

const fs::path* Places::replaced_by(const fs::path& output) const {
  if (is_stream_path(output)) return nullptr;
  const fs::path place = resolved(output);
  // What lies inside a directory sorts right after it.
  const auto found = places_.lower_bound(place);
  return found != places_.end() && lies_in(*found, place) ? &*found : nullptr;
}

}  // namespace jitfix
