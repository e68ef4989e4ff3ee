#include "symbolize/stable_files.h"

#include <optional>

#include "support/text.h"

namespace jitfix {
namespace {

/// For files that need no shortening to be told apart: a package's, and a runtime's own.
std::optional<std::string_view> settled_name(std::string_view file) {
  for (const std::string_view folder : {"/node_modules/", "/site-packages/"}) {
    if (contains(file, folder)) return file.substr(file.find(folder) + 1);
  }
  const bool has_scheme = file.find(':') < file.find('/');
  return has_scheme ? std::optional(file) : std::nullopt;
}

}  // namespace

void StableFiles::add(std::string_view file) {
  if (!settled_name(file)) own_files_.add(file);
}

std::string_view StableFiles::name_of(std::string_view file) const {
  return settled_name(file).value_or(own_files_.shorten(file));
}

}  // namespace jitfix
