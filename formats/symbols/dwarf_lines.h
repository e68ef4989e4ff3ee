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

  /// The rows of `code`, which lies in the section with that number and address.
  std::vector<LineRow> rows_of(std::size_t section, Address section_start, Extent code) const;

 private:
  /// Where libdwfl has put the sections of an object that it has relocated.
  std::unordered_map<std::size_t, Address> moved_sections_;
  std::vector<LineRow> rows_;  ///< With addresses in place of offsets.
};

}  // namespace jitfix::symbols
