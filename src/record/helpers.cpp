#include "record/helpers.h"

#include <unistd.h>

#include <cstdlib>

namespace jitfix::record {
namespace {

bool fits_any_variable(const fs::path& path) {
  return path.native().find_first_of(" \t\n:;=,'\"$") == std::string::npos;
}

}  // namespace

Helpers::~Helpers() {
  std::error_code ignored;
  if (!links_.empty()) fs::remove_all(links_, ignored);
}

std::optional<fs::path> Helpers::find(std::string_view name) {
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const char* place : {".", "../lib/jitfix", "../share/lua/5.1"}) {
    const fs::path path = (folder / place / name).lexically_normal();
    if (fs::exists(path, ignored)) return fits_any_variable(path) ? path : link_to(path);
  }
  return std::nullopt;
}

std::string Helpers::absence_of(std::string_view name) {
  return fmt::format(
      "{} is not installed with jitfix; the Java agent is built only where there is a JDK, and "
      "--gdb-jit only for x86-64",
      name);
}

fs::path Helpers::link_to(const fs::path& path) {
  if (links_.empty()) {
    const fs::path usual = fs::absolute(temporary_directory());
    const bool is_usable = fits_any_variable(usual) && ::access(usual.c_str(), W_OK) == 0;
    std::string folder = (is_usable ? usual : "/tmp") / "jitfix-XXXXXX";
    if (::mkdtemp(folder.data()) == nullptr) throw system_error(folder, "create");
    links_ = folder;
  }
  fs::path link = links_ / path.filename();
  if (!fs::is_symlink(link)) fs::create_symlink(path, link);
  return link;
}

}  // namespace jitfix::record
