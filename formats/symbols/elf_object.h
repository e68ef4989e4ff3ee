#pragma once

#include <string_view>

#include "io/input.h"
#include "symbols/symbol_sink.h"

namespace jitfix::symbols {

bool is_elf(std::string_view head);

/// Reads an ELF object as the GDB JIT interface delivers it: its sections have the addresses at
/// which the code ran. In a relocatable object, symbols count from their section's address. A
/// function of size 0 reaches to the next one, or to the end of its section.
void read_elf_object(Input& input, SymbolSink& sink);

}  // namespace jitfix::symbols
