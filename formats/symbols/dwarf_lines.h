#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbolize/symbol.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

/// The DWARF line table of an ELF object, with its inlined calls. Relocations are
/// applied. No other file and no debuginfo server is consulted.
class DwarfLines {
 public:
  /// Without usable DWARF, the table is empty.
  DwarfLines(std::string_view image, SymbolSink& sink);

  /// The rows of the `size` bytes at `offset` in a section.
  std::vector<LineRow> rows_of(std::size_t section, std::uint64_t offset, std::uint64_t size) const;

 private:
  /// Where libdwfl has put the sections, which need not be where they were.
  std::unordered_map<std::size_t, Address> section_addresses_;
  std::vector<LineRow> rows_;  ///< With addresses in place of offsets.
};

}  // namespace jitfix::symbols
