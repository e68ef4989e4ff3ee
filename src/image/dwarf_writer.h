#pragma once

#include <span>
#include <string>

#include "image/elf_writer.h"

namespace jitfix::image {

/// The contents of .debug_abbrev, .debug_info and .debug_line.
struct Dwarf {
  std::string abbreviations;
  std::string info;
  std::string lines;
};

/// One DWARF 4 unit with a subprogram and a line sequence per function. `go tool pprof` takes names
/// from here alone, and only for addresses that have a line row, so every function gets one.
Dwarf write_dwarf(std::span<const ImageFunction> functions, std::size_t address_bytes);

}  // namespace jitfix::image
