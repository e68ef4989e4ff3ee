#include "symbolize/stable_files.h"

#include <algorithm>

#include "support/text.h"

namespace jitfix {
namespace {

/// From the folder of packages on; empty for a file outside.
std::string_view path_in_packages(std::string_view file) {
  for (const std::string_view folder : {"/node_modules/", "/site-packages/"}) {
    if (contains(file, folder)) return file.substr(file.find(folder) + 1);
  }
  return {};
}

/// `GET /users /app/x.js` is the end of a function's name, and a path.
std::string_view bare_path(std::string_view file) {
  take_prefix(file, "file://");
  return contains(file, " /") ? file.substr(file.rfind(" /") + 1) : file;
}

/// Such as `node:path`.
bool is_built_in(std::string_view file) { return file.find(':') < file.find('/'); }

}  // namespace

void StableFiles::add(std::string_view file) {
  file = bare_path(file);
  if (!is_built_in(file)) (path_in_packages(file).empty() ? own_files_ : package_files_).add(file);
}

void StableFiles::add_original(std::string_view file, std::string_view script,
                               std::string_view script_path) {
  if (originals_.contains(file)) return;
  script_path.remove_suffix(std::min(script_path.size(), name_of(script).size()));
  const auto shared = std::ranges::mismatch(file, script_path).in1 - file.begin();
  originals_.emplace(file, file.substr(0, static_cast<std::size_t>(shared)).rfind('/') + 1);
}

std::string_view StableFiles::name_of(std::string_view file) const {
  if (const auto original = originals_.find(file); original != originals_.end()) {
    return file.substr(original->second);
  }
  file = bare_path(file);
  if (is_built_in(file)) return file;
  const std::string_view in_packages = path_in_packages(file);
  const std::string_view shortest =
      (in_packages.empty() ? own_files_ : package_files_).shorten(file);
  return shortest.size() > in_packages.size() ? shortest : in_packages;
}

}  // namespace jitfix
