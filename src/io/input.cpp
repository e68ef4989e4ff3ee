#include "io/input.h"

#include <algorithm>
#include <utility>

#include "io/source.h"
#include "support/limits.h"

namespace jitfix {
namespace {

/// Small enough to be still in the processor's cache when it is parsed.
constexpr std::size_t kReadBytes = std::size_t{128} * 1024;

}  // namespace

Input::Input(File file) : file_(std::move(file)) { unwrap(); }

void Input::unwrap() {
  transcoder_.reset();
  decompressor_.reset();
  content_ = &file_;
  encoding_.compression = detect_compression(file_, name());
  if (encoding_.compression != Compression::kNone) {
    decompressor_ = decompress(file_, encoding_.compression, name());
    content_ = decompressor_.get();
  }
  transcoder_ = transcode_if_utf16(*content_, name());
  if (transcoder_) content_ = transcoder_.get();
  if (content_->peek(kByteOrderMark.size()) == kByteOrderMark) {
    content_->skip(kByteOrderMark.size());
    encoding_.byte_order_mark = !transcoder_;
  }
}

bool Input::fill() {
  buffer_.drop_first(std::exchange(begin_, 0));
  return read_into(buffer_, std::min(next_read(), kReadBytes)) > 0;
}

/// A batch may have thousands of small files, which need no large buffers.
std::size_t Input::next_read() const {
  constexpr std::size_t kFewestBytes = 4096;
  const bool has_known_size = content_ == &file_ && !file_.is_pipe();
  return has_known_size ? std::max<std::size_t>(file_.size(), kFewestBytes) : limits::kHeldBytes;
}

std::size_t Input::read_into(Buffer& buffer, std::size_t size) {
  if (buffer.size() > limits::kHeldBytes) {
    throw error_at_byte(
        name(), offset_,
        fmt::format("more than the limit of {} MiB would have to be held in memory; record for a "
                    "shorter time or at a lower rate, or rewrite the parts before they are merged",
                    limits::kHeldBytes / limits::kMiB));
  }
  char* room = buffer.room(size);
  const std::size_t count = content_->read(room, size);
  buffer.end_at(room + count);
  return count;
}

bool Input::move_to(Buffer& buffer, std::size_t size) {
  const std::string_view held = window().substr(0, size);
  buffer.append(held);
  consume(held.size());
  for (size -= held.size(); size > 0;) {
    const std::size_t count = read_into(buffer, std::min(size, next_read()));
    if (count == 0) return false;
    offset_ += count;
    size -= count;
  }
  return true;
}

bool Input::fill_to(std::size_t size) {
  while (window().size() < size) {
    if (!fill()) return false;
  }
  return true;
}

std::string_view Input::read_all() {
  while (fill()) {
  }
  if (cut_short()) {
    throw error_at_byte(name(), offset_ + window().size(), "the compressed data is cut off");
  }
  return window();
}

void Input::rewind() {
  if (offset_ == 0) return;
  buffer_.keep_first(0);
  begin_ = 0;
  offset_ = 0;
  file_.rewind();
  unwrap();
}

}  // namespace jitfix
