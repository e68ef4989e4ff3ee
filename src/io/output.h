#pragma once

#include <future>
#include <memory>
#include <string>
#include <string_view>

#include "io/compression.h"
#include "io/file.h"
#include "io/input.h"

namespace jitfix {

/// A buffered, encoded stream into a file. Full buffers are compressed and written by another
/// thread while the next one fills.
class Output {
 public:
  Output(File file, const Encoding& encoding);
  ~Output();

  void write(std::string_view bytes) {
    if (bytes.size() > kBufferBytes - filling_.size()) return write_across_buffers(bytes);
    filling_.append(bytes);
  }
  /// Writes a large piece without the buffer, and on this thread.
  void write_through(std::string_view bytes);
  /// Writes all that is left of `input`.
  void copy_rest_of(Input& input);
  /// Hands what was written so far to the file, as far as compression allows.
  void flush() { write_now(false); }
  /// Ends the stream.
  File& finish();

 private:
  static constexpr std::size_t kBufferBytes = std::size_t{1} << 20;

  void write_across_buffers(std::string_view bytes);
  void write_now(bool last);

  File file_;
  std::unique_ptr<Compressor> compressor_;
  std::string filling_;
  std::string draining_;
  std::future<void> drained_;
};

}  // namespace jitfix
