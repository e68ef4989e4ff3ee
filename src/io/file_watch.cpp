#include "io/file_watch.h"

#include <utility>

namespace jitfix {
namespace {

std::optional<struct stat> status_of_regular_file(const fs::path& path) {
  struct stat status {};
  if (path == kStandardStream || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return status;
}

}  // namespace

FileWatch::FileWatch(fs::path path)
    : path_(std::move(path)), before_(status_of_regular_file(path_)) {}

FileWatch::Change FileWatch::change() const {
  if (!before_) return Change::kNone;
  const auto now = status_of_regular_file(path_);
  if (!now || now->st_dev != before_->st_dev || now->st_ino != before_->st_ino) {
    return Change::kReplaced;
  }
  if (now->st_size > before_->st_size) return Change::kGrown;
  const bool is_same = now->st_size == before_->st_size &&
                       now->st_mtim.tv_sec == before_->st_mtim.tv_sec &&
                       now->st_mtim.tv_nsec == before_->st_mtim.tv_nsec;
  return is_same ? Change::kNone : Change::kOverwritten;
}

}  // namespace jitfix
