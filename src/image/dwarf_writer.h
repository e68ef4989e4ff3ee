#pragma once

#include <span>
#include <string>
#include <vector>

#include "image/elf_writer.h"

namespace jitfix::image {

/// The contents of .debug_abbrev, .debug_info and .debug_line.
struct Dwarf {
  std::string abbreviations;
  /// By unit, since one string would be copied each time that it grows.
  std::vector<std::string> info;
  std::string lines;
};

/// DWARF 4 units with a subprogram and a line sequence per function. `go tool pprof` takes names
/// from here alone, and only for addresses that have a line row, so every function gets one.
Dwarf write_dwarf(std::span<const ImageFunction> functions, std::size_t address_bytes);

/// The contents of `.eh_frame_hdr` and of the `.eh_frame` that follows it directly.
struct UnwindTables {
  std::string header;
  std::string frames;
};

/// Joins the functions' own unwind data, for a header that lies at `address`. Data that does not
/// have the usual encoding is left out. With an empty table, libunwind follows frame pointers;
/// without one, it stops.
UnwindTables join_unwind_data(std::span<const ImageFunction> functions, Address address);

}  // namespace jitfix::image
