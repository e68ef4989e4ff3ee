#include "io/buffer.h"

#include <algorithm>
#include <new>

#include "support/limits.h"

namespace jitfix {

void Buffer::drop_first(std::size_t size) {
  if (size == 0) return;
  std::memmove(data_.get(), data_.get() + size, this->size() - size);
  end_ -= size;
}

void Buffer::grow(std::size_t more) {
  const std::size_t used = size();
  // A small one is copied as it grows, so it doubles.
  const std::size_t capacity = used + std::max({std::min(used, limits::kMiB), used / 4, more});
  char* old = data_.release();
  char* grown = static_cast<char*>(std::realloc(old, capacity + kPadding));
  data_.reset(grown != nullptr ? grown : old);
  if (grown == nullptr) throw std::bad_alloc();
  end_ = grown + used;
  limit_ = grown + capacity;
}

}  // namespace jitfix
