#include "io/source.h"

#include <algorithm>
#include <utility>

namespace jitfix {

std::size_t Source::read(char* data, std::size_t size) {
  if (peeked_.empty()) return produce(data, size);
  const std::size_t count = peeked_.copy(data, size);
  skip(count);
  return count;
}

std::string_view Source::peek(std::size_t size) {
  while (peeked_.size() < size) {
    std::string more(size - peeked_.size(), '\0');
    const std::size_t count = produce(more.data(), more.size());
    if (count == 0) break;
    peeked_.append(more, 0, count);
  }
  return std::string_view(peeked_).substr(0, size);
}

FileSource::FileSource(File file) : file_(std::move(file)) {
  const struct stat status = file_.status();
  if (S_ISDIR(status.st_mode)) throw Error("{}: is a directory, not a file", name());
  is_pipe_ = !S_ISREG(status.st_mode);
  if (is_pipe_) return;
  start_ = file_.position();
  size_ = std::max(static_cast<std::uint64_t>(status.st_size), start_) - start_;
}

void FileSource::rewind() {
  forget_peeked();
  done_ = 0;
  if (!is_pipe_) file_.seek(start_);
  if (spool_) spool_->seek(0);
}

std::size_t FileSource::produce(char* data, std::size_t size) {
  const std::size_t count = is_pipe_ ? read_pipe(data, size) : file_.read(data, size);
  done_ += count;
  if (count == 0 && done_ < size_) {
    throw error_at_byte(name(), done_, "the file shrank while it was being read; try again");
  }
  if (progress_) progress_(done_, size_);
  return count;
}

std::size_t FileSource::read_pipe(char* data, std::size_t size) {
  if (const std::size_t replayed = spool_ ? spool_->read(data, size) : 0) return replayed;
  const std::size_t count = file_.read(data, size);
  if (spooling_) {
    if (!spool_) spool_ = File::scratch();
    spool_->write({data, count});
  }
  return count;
}

}  // namespace jitfix
