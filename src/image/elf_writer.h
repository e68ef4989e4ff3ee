#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"
#include "symbolize/function.h"

namespace jitfix::image {

/// The instructions from `offset` up to the next row's.
struct ImageRow {
  std::uint64_t offset = 0;
  std::span<const Frame> frames;  ///< Innermost first.
};

struct ImageFunction {
  std::string name;
  Address address = 0;
  std::uint64_t size = 0;
  SourceLine source = {};
  std::vector<ImageRow> lines = {};  ///< By rising offset.
  std::string_view code = {};        ///< `size` bytes, or none.
  std::string_view unwinding = {};
  /// 0, or unique in the file. It is written as the function's column, since Hotspot takes places
  /// with the same run-time address, line and column for one.
  std::uint64_t serial = 0;
};

struct ElfFile {
  std::string bytes;
  /// Where each function lies in the file, which is what OProfile calls its key.
  std::vector<std::uint64_t> file_offsets;
  std::vector<Hole> holes;
  std::string build_id;
};

/// Functions that are further apart than this get sections of their own.
inline constexpr std::uint64_t kLargestGap = 4096;

enum class Placement : std::uint8_t {
  kAtItsAddresses,
  kMappedWhole,     ///< At one place.
  kMappedInPieces,  ///< Where it would overlap itself or other files.
};

/// Writes a little-endian ELF file for `machine` that names `functions` by symbols and DWARF.
/// They come by rising address and do not overlap.
///
/// If none has code, the file is a stub: its code sections take no room, and their file offsets
/// count from 0. Viewers differ in what they need, and this is what all of them accept.
///
/// A mapped file has a segment in which addresses are file offsets, with a build id and unwind
/// tables in front. Its functions without code come last.
ElfFile write_elf(std::span<const ImageFunction> functions, std::uint16_t machine,
                  Placement placement = Placement::kAtItsAddresses);

/// The room that a mappable file needs before its first function.
std::uint64_t room_for_headers(std::uint64_t unwind_bytes);

}  // namespace jitfix::image
