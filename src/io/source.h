#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/file.h"

namespace jitfix {

/// A stream of bytes. Decompression and transcoding are sources that read from another source.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Reads as much as is at hand, up to `size`. Returns 0 only at the end.
  std::size_t read(char* data, std::size_t size);
  /// The next `size` bytes, fewer only at the end. They are still there to be read.
  std::string_view peek(std::size_t size);
  /// Drops bytes that `peek` has shown.
  void skip(std::size_t size) { peeked_.erase(0, size); }
  /// Whether the stream ended where its encoding does not allow it to.
  virtual bool cut_short() const { return false; }

 protected:
  virtual std::size_t produce(char* data, std::size_t size) = 0;
  void forget_peeked() { peeked_.clear(); }

 private:
  std::string peeked_;
};

/// Is told how many bytes of a file have been read, and of how many (0 for a pipe).
using ProgressCallback = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// The bytes of a file. A pipe is spooled to a temporary file, so that it too can be read again.
class FileSource final : public Source {
 public:
  explicit FileSource(File file);

  void rewind();
  /// Gives up the ability to rewind a pipe.
  void stop_spooling() { spooling_ = false; }
  void on_progress(ProgressCallback callback) { progress_ = std::move(callback); }

  bool can_rewind() const { return !is_pipe_ || spooling_; }
  bool is_pipe() const { return is_pipe_; }
  /// 0 for a pipe.
  std::uint64_t size() const { return size_; }
  const std::string& name() const { return file_.name(); }

 private:
  std::size_t produce(char* data, std::size_t size) override;
  std::size_t read_pipe(char* data, std::size_t size);

  File file_;
  bool is_pipe_ = false;
  std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t done_ = 0;
  bool spooling_ = true;
  std::optional<File> spool_;
  ProgressCallback progress_;
};

/// If `source` is UTF-16, as PowerShell writes it, the same text as UTF-8; otherwise null.
std::unique_ptr<Source> transcode_if_utf16(Source& source, std::string name);

}  // namespace jitfix
