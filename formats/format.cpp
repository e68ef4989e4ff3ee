#include "format.h"

#include <utility>

namespace jitfix {

Profile::Profile(fs::path location) : path(std::move(location)) {
  std::error_code ignored;
  if (path == kStandardStream || !fs::is_directory(path, ignored)) {
    file = std::make_unique<Input>(path);
  }
}

Input& Profile::input() const {
  if (!file) throw Error("{}: is a directory, which this format never is", name());
  return *file;
}

}  // namespace jitfix
