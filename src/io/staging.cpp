#include "io/staging.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace jitfix {
namespace {

bool exchange(const fs::path& a, const fs::path& b) {
  return ::renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0;
}

/// Swaps two paths, of which either may not exist.
bool swap_paths(const fs::path& a, const fs::path& b) {
  if (exchange(a, b)) return true;
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(b, ignored))) return std::rename(a.c_str(), b.c_str()) == 0;
  if (!fs::exists(fs::symlink_status(a, ignored))) return std::rename(b.c_str(), a.c_str()) == 0;

  // This file system cannot do it in one step.
  const fs::path aside = a.string() + ".old";
  if (std::rename(b.c_str(), aside.c_str()) != 0) return false;
  if (std::rename(a.c_str(), b.c_str()) == 0) return std::rename(aside.c_str(), a.c_str()) == 0;
  const int cause = errno;
  fs::rename(aside, b, ignored);
  errno = cause;
  return false;
}

void remove_tree(const fs::path& directory) {
  // After a signal, a job may still be adding files.
  constexpr int kAttempts = 100;
  std::error_code problem;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    fs::remove_all(directory, problem);
    if (problem != std::errc::directory_not_empty) return;
  }
}

}  // namespace

fs::path Staging::make_directory(const fs::path& parent, std::string_view name) {
  std::string directory = parent / ".jitfix-XXXXXX";
  const std::lock_guard lock(mutex_);
  if (::mkdtemp(directory.data()) == nullptr) throw system_error(name, "create");
  return *directories_.insert(directory).first;
}

void Staging::remove(const fs::path& directory) {
  const std::lock_guard lock(mutex_);
  remove_tree(directory);
  directories_.erase(directory);
}

void Staging::publish(const std::vector<Move>& moves) {
  const std::lock_guard lock(mutex_);
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    if (swap_paths(move->staged, move->final)) continue;
    const int cause = errno;
    for (auto made = moves.begin(); made != move; ++made) swap_paths(made->staged, made->final);
    errno = cause;
    throw system_error(move->final.string(), "write");
  }
}

void Staging::abandon() {
  mutex_.lock();
  for (const fs::path& directory : directories_) remove_tree(directory);
}

}  // namespace jitfix
