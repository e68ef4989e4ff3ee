#include "io/input.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "core/limits.h"
#include "io/utf16.h"

namespace jitfix {
namespace {

/// Small enough to be still in the processor's cache when it is parsed.
constexpr std::size_t kReadBytes = std::size_t{128} * 1024;

}  // namespace

Input::Input(File file) : file_(std::move(file)) {
  make_room();
  unwrap();
}

void Input::unwrap() {
  transcoder_.reset();
  decompressor_.reset();
  content_ = &file_;
  encoding_.compression = detect_compression(file_);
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
  if (end_ - begin_ > limits::kHeldBytes) {
    throw error_at_byte(name(), offset_,
                        fmt::format("more than the limit of {} MiB would have to be held in memory",
                                    limits::kHeldBytes / limits::kMiB));
  }
  make_room();
  const std::size_t count = content_->read(buffer_.get() + end_, kReadBytes);
  end_ += count;
  std::memset(buffer_.get() + end_, '\n', kPadding);
  return count > 0;
}

void Input::make_room() {
  if (begin_ > 0) {
    std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  if (capacity_ - end_ >= kReadBytes) return;
  capacity_ = std::max(capacity_ + capacity_ / 4, end_ + kReadBytes);
  char* old = buffer_.release();
  char* grown = static_cast<char*>(std::realloc(old, capacity_ + kPadding));
  buffer_.reset(grown != nullptr ? grown : old);
  if (grown == nullptr) throw std::bad_alloc();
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
  begin_ = end_ = 0;
  offset_ = 0;
  file_.rewind();
  unwrap();
}

}  // namespace jitfix
