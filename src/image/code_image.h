#pragma once

#include <string>
#include <unordered_set>

#include "symbolize/resolver.h"

namespace jitfix::image {

struct CodeImage {
  std::string elf;
  std::size_t left_out = 0;
};

/// An ELF file with the machine code of `symbols` at the addresses where it ran, for disassembly.
/// A symbol is left out if it has no code, or if other code ran at its addresses too: a viewer
/// would show that code's cost beside the wrong instructions.
CodeImage build_code_image(Resolver& resolver,
                           const std::map<const Symbol*, const Function*>& symbols);

}  // namespace jitfix::image
