#include "io/output.h"

#include <utility>

namespace jitfix {

Output::Output(File file, const Encoding& encoding)
    : file_(std::move(file)), compressor_(Compressor::create(encoding.compression)) {
  if (encoding.byte_order_mark) write(kByteOrderMark);
}

Output::~Output() {
  if (drained_.valid()) drained_.wait();
}

void Output::write_through(std::string_view bytes) {
  flush();
  compressor_->write(bytes, false, file_);
}

void Output::copy_rest_of(Input& input) {
  do {
    write(input.window());
    input.consume(input.window().size());
  } while (input.fill());
}

File& Output::finish() {
  write_now(true);
  return file_;
}

void Output::write_across_buffers(std::string_view bytes) {
  while (bytes.size() > kBufferBytes - filling_.size()) {
    const std::size_t room = kBufferBytes - filling_.size();
    filling_.append(bytes.substr(0, room));
    bytes.remove_prefix(room);

    if (drained_.valid()) drained_.get();
    std::swap(filling_, draining_);
    filling_.clear();
    drained_ = std::async([this] { compressor_->write(draining_, false, file_); });
  }
  filling_.append(bytes);
}

void Output::write_now(bool last) {
  if (drained_.valid()) drained_.get();
  compressor_->write(filling_, last, file_);
  filling_.clear();
}

}  // namespace jitfix
