#pragma once

#include <cstdint>
#include <string_view>

#include "symbolize/symbol.h"

/// Which kind of processor an ELF file is to be for: the one that was profiled, as far as known.
namespace jitfix::image {

std::uint16_t host_machine();

/// From what `uname -m` says, or from paths such as `/usr/lib/aarch64-linux-gnu`. If `text` names
/// none, this computer's, or with `is_32_bit` its older relative.
std::uint16_t machine_named_in(std::string_view text, bool is_32_bit = false);

/// The one that some symbol's code is for, or else `otherwise`.
std::uint16_t machine_of(const SymbolTable& symbols, std::uint16_t otherwise = host_machine());

}  // namespace jitfix::image
