#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "support/error.h"

namespace jitfix {

/// Reads binary data. All bounds are checked here: reading past the end is an Overrun that gives
/// the offset in the file.
class ByteReader {
 public:
  struct Overrun : Error {
    explicit Overrun(const Error& error) : Error(error) {}
  };

  /// `bytes` stand at `offset` in `file`.
  ByteReader(std::string_view bytes, std::endian order, std::string_view file,
             std::uint64_t offset = 0)
      : rest_(bytes), order_(order), file_(file), offset_(offset) {}

  std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) [[unlikely]] {
      fail();
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    offset_ += count;
    return taken;
  }

  /// An unsigned number of `size` bytes, at most 8.
  std::uint64_t number(std::size_t size) {
    const std::string_view digits = bytes(size);
    std::uint64_t value = 0;
    if (order_ == std::endian::little && order_ == std::endian::native) {
      std::memcpy(&value, digits.data(), size);
      return value;
    }
    for (std::size_t i = 0; i < size; ++i) {
      const char digit = digits[order_ == std::endian::big ? i : size - 1 - i];
      value = (value << 8) | static_cast<unsigned char>(digit);
    }
    return value;
  }

  std::uint32_t u32() { return static_cast<std::uint32_t>(number(4)); }
  std::uint64_t u64() { return number(8); }
  void skip(std::uint64_t count) { bytes(count); }

  /// A string that ends in NUL.
  std::string_view c_string() {
    const std::size_t length = rest_.find('\0');
    if (length == std::string_view::npos) throw Overrun(error("a string has no end"));
    return bytes(length + 1).substr(0, length);
  }

  std::string_view rest() const { return rest_; }
  std::uint64_t offset() const { return offset_; }
  Error error(std::string_view cause) const { return error_at_byte(file_, offset_, cause); }

 private:
  [[noreturn, gnu::noinline]] void fail() const {
    throw Overrun(error("the data is cut off or damaged"));
  }

  std::string_view rest_;
  std::endian order_;
  std::string_view file_;
  std::uint64_t offset_;
};

/// Overwrites `size` bytes at `offset` with `value`.
inline void store_number(std::string& bytes, std::size_t offset, std::uint64_t value,
                         std::size_t size, std::endian order = std::endian::little) {
  for (std::size_t i = 0; i < size; ++i, value >>= 8) {
    bytes[offset + (order == std::endian::little ? i : size - 1 - i)] = static_cast<char>(value);
  }
}

inline void append_number(std::string& bytes, std::uint64_t value, std::size_t size,
                          std::endian order = std::endian::little) {
  if (order == std::endian::little && order == std::endian::native && size <= sizeof value) {
    bytes.append(reinterpret_cast<const char*>(&value), size);
    return;
  }
  bytes.resize(bytes.size() + size);
  store_number(bytes, bytes.size() - size, value, size, order);
}

}  // namespace jitfix
