#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/buffer.h"
#include "io/compression.h"
#include "io/file.h"
#include "io/source.h"

namespace jitfix {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// The wrapping that an Input takes off, and that an Output puts back on.
struct Encoding {
  Compression compression = Compression::kNone;
  bool byte_order_mark = false;
};

/// The content of a file or pipe, decompressed and without a byte order mark, seen through a
/// window that the reader slides along.
class Input {
 public:
  explicit Input(File file);
  explicit Input(const fs::path& path) : Input(File::open(path)) {}

  /// The bytes that are in memory and not yet consumed. Valid until the next `fill`.
  std::string_view window() const { return buffer_.view().substr(begin_); }
  /// Makes the window longer. False at the end of the input.
  bool fill();
  /// Fills until the window has `size` bytes. False if the input ends first.
  bool fill_to(std::size_t size);
  void consume(std::size_t size) {
    begin_ += size;
    offset_ += size;
  }
  /// Consumes `size` bytes by appending them to `buffer`, without the detour through the window.
  /// False if the input ends first.
  bool move_to(Buffer& buffer, std::size_t size);
  /// All that is left, for formats that cannot be streamed or used in part.
  std::string_view read_all();
  void rewind();

  const std::string& name() const { return file_.name(); }
  /// Where the window begins in the content.
  std::uint64_t offset() const { return offset_; }
  const Encoding& encoding() const { return encoding_; }
  bool was_utf16() const { return transcoder_ != nullptr; }
  /// Whether the input has ended in the middle of its compressed data.
  bool cut_short() const { return content_->cut_short(); }
  FileSource& file() { return file_; }

 private:
  void unwrap();
  std::size_t next_read() const;
  std::size_t read_into(Buffer& buffer, std::size_t size);

  FileSource file_;
  std::unique_ptr<Source> decompressor_;
  std::unique_ptr<Source> transcoder_;
  Source* content_ = &file_;
  Encoding encoding_;

  Buffer buffer_;
  std::size_t begin_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace jitfix
