#include "io/destination.h"

#include <unistd.h>

#include <tuple>
#include <utility>

namespace jitfix {
namespace {

void refuse_directory(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw Error("{}: is a directory; name a file, or use --output-dir", path.string());
  }
}

void copy_ownership(const struct stat& old, const fs::path& path) {
  // Only root may give a file away; anyone else becomes the owner, as with `sed -i`.
  std::ignore = ::lchown(path.c_str(), old.st_uid, old.st_gid);
}

/// False if there is nothing to replace.
bool copy_ownership_and_mode(const Staging::Move& move) {
  struct stat old {};
  if (::lstat(move.final.c_str(), &old) != 0) return false;
  copy_ownership(old, move.staged);
  const bool are_links = S_ISLNK(old.st_mode) || fs::is_symlink(move.staged);
  if (!are_links && ::chmod(move.staged.c_str(), old.st_mode & ALLPERMS) != 0) {
    throw system_error(move.final.string(), "keep the permissions");
  }
  return true;
}

/// What is new in a directory goes to the directory's owner.
void copy_ownership_and_modes_inside(const Staging::Move& move) {
  struct stat top {};
  if (::stat(move.final.c_str(), &top) != 0 || !S_ISDIR(top.st_mode)) return;
  for (const fs::path& path : fs::recursive_directory_iterator(move.staged)) {
    const fs::path old = move.final / path.lexically_relative(move.staged);
    if (!copy_ownership_and_mode({path, old})) copy_ownership(top, path);
  }
}

/// The permissions of those who may not read `path`.
fs::perms closed_in(const fs::path& path) {
  struct stat status {};
  const int result =
      path == kStandardStream ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status);
  fs::perms closed = fs::perms::none;
  if (result != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) return closed;
  if ((status.st_mode & S_IRGRP) == 0) closed |= fs::perms::group_all;
  if ((status.st_mode & S_IROTH) == 0) closed |= fs::perms::others_all;
  return closed;
}

}  // namespace

Destination::Destination(Staging& staging, fs::path path, Options options)
    : staging_(staging),
      path_(std::move(path)),
      options_(std::move(options)),
      is_stream_(is_stream_path(path_)) {}

Destination::~Destination() {
  output_.reset();
  for (const fs::path& stage : stages_) staging_.remove(stage);
}

Output& Destination::open(const Encoding& encoding) {
  output_.reset();
  if (!is_stream_) refuse_directory(path_);
  if (options_.dry_run) {
    output_ = std::make_unique<Output>(File::open_stream("/dev/null"), Encoding{});
  } else if (is_stream_) {
    output_ = std::make_unique<Output>(File::scratch(), encoding);
  } else {
    main_ = stage(path_);
    output_ = std::make_unique<Output>(File::create(main_->staged, path_), encoding);
  }
  return *output_;
}

Output& Destination::open_live(const Encoding& encoding) {
  if (!is_stream_ || options_.dry_run) return open(encoding);
  is_live_ = true;
  output_ = std::make_unique<Output>(File::open_stream(path_), encoding);
  return *output_;
}

fs::path Destination::open_directory() {
  if (is_stream_) throw Error("a directory cannot be written to a stream; give -o DIRECTORY");
  main_ = stage(path_);
  fs::create_directory(main_->staged);
  return main_->staged;
}

void Destination::add_side_file(const fs::path& path, std::string_view content,
                                std::span<const Hole> holes, std::string_view cure) {
  refuse_directory(path);
  const bool is_input = options_.inputs != nullptr && options_.inputs->replaced_by(path) != nullptr;
  if (is_input || is_stream_path(path) || same_file(path, path_)) {
    throw Error("{}: is in use; {}", path.string(), cure);
  }
  if (options_.dry_run) return;

  const Staging::Move& move = moves_.emplace_back(stage(path));
  File::create(move.staged, path).write(content, holes);
  keep_private(move.staged);
  side_files_.push_back(path);
}

void Destination::add_side_folder(const fs::path& path, std::string_view content,
                                  std::span<const Hole> holes) {
  if (options_.dry_run) return;
  const Staging::Move& move = moves_.emplace_back(stage(path.parent_path()));
  fs::create_directory(move.staged);
  File::create(move.staged / path.filename(), path).write(content, holes);
  keep_private(move.staged / path.filename());
  side_files_.push_back(path);
}

void Destination::keep_private(const fs::path& path) const {
  fs::perms closed = fs::perms::none;
  for (const fs::path& source : options_.sources) closed |= closed_in(source);
  if (closed != fs::perms::none) fs::permissions(path, closed, fs::perm_options::remove);
}

void Destination::publish() {
  File* written = output_ ? &output_->finish() : nullptr;
  if (options_.dry_run) return;
  if (main_) {
    if (options_.in_place && written != nullptr) written->sync();
    if (options_.in_place) copy_ownership_and_modes_inside(*main_);
    copy_ownership_and_mode(*main_);
    keep_private(main_->staged);
    moves_.push_back(*main_);
  }
  staging_.publish(moves_);
  if (is_stream_ && !is_live_ && written != nullptr) publish_to_stream(*written);
}

/// Side files are in place first, since a viewer may be reading from the pipe.
void Destination::publish_to_stream(File& staged) {
  try {
    File::open_stream(path_).copy_from(staged);
  } catch (const Error&) {
    staging_.publish(moves_);  // Swaps them back.
    throw;
  }
}

Staging::Move Destination::stage(const fs::path& path) {
  const fs::path final = resolved(path);
  const fs::path parent = options_.dry_run ? temporary_directory() : final.parent_path();
  const fs::path& directory = stages_.emplace_back(staging_.make_directory(parent, path.string()));
  return {directory / "staged", final};
}

}  // namespace jitfix
