#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

namespace jitfix {

/// Bytes that are written in place. Unlike a string it does not clear new room, and it grows by
/// realloc, which moves pages and not bytes.
class Buffer {
 public:
  /// There is always this much more room than was asked for. Writers may spill into it.
  static constexpr std::size_t kPadding = 64;

  Buffer() { grow(0); }

  std::string_view view() const { return {data_.get(), size()}; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - data_.get()); }

  /// Where the next `size` bytes can be written. They count once `end_at` is called.
  char* room(std::size_t size) {
    if (size > static_cast<std::size_t>(limit_ - end_)) [[unlikely]] {
      grow(size);
    }
    return end_;
  }
  void end_at(char* end) { end_ = end; }
  void append(std::string_view bytes) {
    char* at = room(bytes.size());
    end_at(at + bytes.copy(at, bytes.size()));
  }

  void keep_first(std::size_t size) { end_ = data_.get() + size; }
  void drop_first(std::size_t size);
  /// Fills the padding with newlines, so that scanners need no bounds check within a line.
  void pad() { std::memset(end_, '\n', kPadding); }

 private:
  void grow(std::size_t more);

  std::unique_ptr<char, decltype(&std::free)> data_{nullptr, &std::free};
  char* end_ = nullptr;
  char* limit_ = nullptr;  ///< Where the padding begins at the latest.
};

}  // namespace jitfix
