#include "io/file_watch.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <utility>

#include <fmt/ranges.h>

namespace jitfix {
namespace {

std::optional<struct stat> status_of_regular_file(const fs::path& path) {
  struct stat status {};
  if (path == kStandardStream || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return status;
}

/// Of the first `size` bytes.
std::string ends_of(const fs::path& path, off_t size) {
  constexpr off_t kEnough = 4096;
  const off_t length = std::min(size, kEnough);
  std::string bytes(2 * static_cast<std::size_t>(length), '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), length).seekg(size - length).read(bytes.data() + length, length);
  return bytes;
}

/// Empty for anything but a directory.
std::string listing_of(const fs::path& path) {
  std::set<std::string> lines;
  std::error_code problem;
  for (fs::recursive_directory_iterator entry(path, problem);
       !problem && entry != fs::recursive_directory_iterator(); entry.increment(problem)) {
    if (status_of_regular_file(entry->path())) lines.insert(stamp_of(entry->path()));
  }
  return fmt::to_string(fmt::join(lines, ""));
}

}  // namespace

std::string stamp_of(const fs::path& path) {
  struct stat status {};
  if (path == kStandardStream || ::stat(path.c_str(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) return listing_of(path);
  return fmt::format("{} {} {} {}\n", path.native(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

FileWatch::FileWatch(fs::path path)
    : path_(std::move(path)),
      before_(status_of_regular_file(path_)),
      sample_(before_ ? ends_of(path_, before_->st_size) : listing_of(path_)) {}

FileWatch::Change FileWatch::change() const {
  if (!before_) return sample_ == listing_of(path_) ? Change::kNone : Change::kGrown;
  const auto now = status_of_regular_file(path_);
  if (!now || now->st_dev != before_->st_dev || now->st_ino != before_->st_ino) {
    return Change::kReplaced;
  }
  if (now->st_size > before_->st_size) {
    return ends_of(path_, before_->st_size) == sample_ ? Change::kGrown : Change::kOverwritten;
  }
  const bool is_same = now->st_size == before_->st_size &&
                       now->st_mtim.tv_sec == before_->st_mtim.tv_sec &&
                       now->st_mtim.tv_nsec == before_->st_mtim.tv_nsec;
  return is_same ? Change::kNone : Change::kOverwritten;
}

}  // namespace jitfix
