#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"

namespace jitfix::oprofile {

struct Sample {
  /// An offset into the image. In a call-graph file, the caller's in the high 32 bits and the
  /// callee's in the low.
  std::uint64_t key = 0;
  std::uint64_t count = 0;

  std::uint32_t caller_half() const { return static_cast<std::uint32_t>(key >> 32); }
  std::uint32_t callee_half() const { return static_cast<std::uint32_t>(key); }
};

/// One of OProfile's hash tables on disk, as 64-bit little-endian machines write it.
///
///     0    "DAE\n", u32 version 0x13, and what was counted
///     40   u64 mtime of the image (the caller's in a call-graph file)
///     56   u64 start of the anonymous mapping, and the same for the callee
///     72   u32 capacity N (a power of two), u32 nodes in use + 1, padding
///     104  N nodes of u64 key, u32 count, u32 next; node 0 is unused
///          N bucket heads of u32
class SampleFile {
 public:
  /// Damage, an unknown version or a foreign byte order is an Error that names the file.
  static SampleFile read(const fs::path& path);
  /// An empty file that counts the same event.
  SampleFile without_samples() const { return SampleFile(header_); }

  void set_image_is_stub(std::uint64_t mtime);
  void set_callee_is_stub();

  /// Adds up equal keys, and builds the hash chains.
  std::string serialize() const;

  /// Read in order of key, which keeps look-ups local.
  std::vector<Sample> samples;

 private:
  explicit SampleFile(std::string_view header) : header_(header) {}

  std::string header_;
};

/// Refuses a session whose `abi` file describes another layout than the one above.
void check_abi(const fs::path& path);

}  // namespace jitfix::oprofile
