#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "support/error.h"

namespace jitfix {

namespace fs = std::filesystem;

/// The path that stands for standard input or output.
inline constexpr std::string_view kStandardStream = "-";

/// An Error for the system call that has just failed: `NAME: cannot ACTION: reason`.
Error system_error(std::string_view name, std::string_view action);

/// $TMPDIR, or /tmp.
fs::path temporary_directory();

/// Makes a folder and those above it, unless they are there.
void make_folder(const fs::path& path);

/// Zeros that belong before the byte at `at` of some content, and need no room on the disk.
struct Hole {
  std::size_t at = 0;
  std::uint64_t size = 0;
};

/// An open file, with the name that messages call it by. Every failure is an Error.
class File {
 public:
  /// Opens for reading; `-` is standard input.
  static File open(const fs::path& path);
  /// Opens a device or a pipe for writing; `-` is standard output.
  static File open_stream(const fs::path& path);
  /// Creates a file that must not exist yet.
  static File create(const fs::path& path, std::string name);
  /// A nameless file in the temporary directory, which disappears when it is closed.
  static File scratch();
  /// A nameless file that needs no disk.
  static File in_memory();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// Another handle on the same open file.
  File duplicate(std::string name) const;

  /// Reads as much as is at hand, up to `size`. Returns 0 at the end.
  std::size_t read(char* data, std::size_t size);
  void write(std::string_view bytes);
  void write(std::string_view bytes, std::span<const Hole> holes);
  /// Writes all of `source`, from its beginning.
  void copy_from(File& source);
  void seek(std::uint64_t offset);
  std::uint64_t position() const;
  /// Waits until the content is on the disk.
  void sync();

  struct stat status() const;
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

 private:
  File(int descriptor, std::string name, std::string_view action);

  int descriptor_ = -1;
  std::string name_;
};

}  // namespace jitfix
