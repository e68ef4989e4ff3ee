#include "io/staging.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <optional>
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

constexpr std::string_view kPrefix = ".jitfix-run-";

/// The lock lasts as long as the file is open, and ends with the process however that dies.
bool try_to_lock(const File& directory) {
  return ::flock(directory.descriptor(), LOCK_EX | LOCK_NB) == 0;
}

void remove_if_abandoned(const fs::path& directory) try {
  const File opened = File::open(directory);
  // That may be the only copy of what an interrupted swap was replacing.
  const bool holds_original = fs::exists(directory / "staged.old");
  if (opened.status().st_uid == ::geteuid() && !holds_original && try_to_lock(opened)) {
    remove_tree(directory);
  }
} catch (const std::runtime_error&) {
  return;  // Its owner has just removed it, or it is another user's.
}

void remove_abandoned(const fs::path& parent) {
  std::error_code unreadable;
  for (fs::directory_iterator entry(parent, unreadable); entry != fs::directory_iterator();
       entry.increment(unreadable)) {
    if (entry->path().filename().native().starts_with(kPrefix) &&
        fs::is_directory(entry->symlink_status(unreadable))) {
      remove_if_abandoned(entry->path());
    }
  }
}

/// Nothing if another process has taken the new directory for an abandoned one.
std::optional<File> claim(const fs::path& directory) try {
  File opened = File::open(directory);
  const bool is_lost = (!try_to_lock(opened) && errno == EWOULDBLOCK) || !fs::exists(directory);
  return is_lost ? std::nullopt : std::optional(std::move(opened));
} catch (const Error&) {
  if (fs::exists(directory)) throw;
  return std::nullopt;
}

}  // namespace

fs::path Staging::make_directory(const fs::path& parent, std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (tidied_.insert(parent).second) remove_abandoned(parent);
  while (true) {
    std::string directory = parent / (std::string(kPrefix) + "XXXXXX");
    if (::mkdtemp(directory.data()) == nullptr) throw system_error(name, "create");
    if (auto held = claim(directory)) {
      return directories_.emplace(directory, std::move(*held)).first->first;
    }
  }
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
  for (const auto& [directory, held] : directories_) remove_tree(directory);
}

}  // namespace jitfix
