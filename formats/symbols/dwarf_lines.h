#pragma once

#include <string>
#include <vector>

#include "core/symbol.h"
#include "symbols/intake.h"

namespace jitfix::symbols {

/// The DWARF line table of an ELF object, at the addresses that its sections give. Relocations are
/// applied. No other file and no debuginfo server is consulted.
class DwarfLines {
 public:
  /// Takes `image` because relocating changes it. Without usable DWARF, the table is empty.
  DwarfLines(std::string image, Intake& intake);

  std::vector<LineRow> rows_of(const Extent& code) const;

 private:
  std::vector<LineRow> rows_;  ///< With addresses in place of offsets.
};

}  // namespace jitfix::symbols
