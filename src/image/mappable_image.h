#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "image/elf_writer.h"
#include "support/extent_map.h"

namespace jitfix::image {

/// An ELF file whose functions a profiler is told to find mapped.
struct MappableImage {
  struct Place {
    std::uint64_t offset = 0;
    /// Where the file would begin if all of it were mapped as this piece is. Nothing if that
    /// address is in use, or would be negative.
    std::optional<Address> base = std::nullopt;
  };

  ElfFile file;
  std::vector<Place> places;      ///< Of each piece.
  std::size_t code_left_out = 0;  ///< Pieces that lost their machine code for lack of room.
  std::size_t code_merged = 0;    ///< Pieces that lost it because they share a symbol.
  /// How much has to be mapped at the one base for the unwind data to work. 0 if it has none.
  std::uint64_t header_bytes = 0;
};

struct MappableOptions {
  std::uint16_t machine = 0;
  ExtentMap<bool> files;  ///< The addresses of other files.
  bool will_be_unwound = false;
  /// perf has a row for each symbol, so this gives all pieces of one name a single symbol.
  bool joins_equal_names = false;
};

/// `pieces` have their run-time addresses, and keep their distances where that is affordable.
MappableImage make_mappable(std::vector<ImageFunction> pieces, MappableOptions options);

}  // namespace jitfix::image
