#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbolize/symbol_map.h"

namespace jitfix::oprofile {

/// The load address of an image, if exactly one page-aligned address makes its distinct `keys` fall
/// into symbols clearly better than any other address does. Nothing when the evidence is weak or
/// split. Time is linear in the keys and in the pages that symbols cover.
std::optional<Address> infer_base(const std::vector<std::uint64_t>& keys, const SymbolMap& map);

}  // namespace jitfix::oprofile
