#pragma once

#include <initializer_list>
#include <string_view>

#include "io/file.h"

namespace jitfix::record {

/// Whether `path` is an ELF file that defines or uses a symbol with one of these names.
bool has_symbol(const fs::path& path, std::initializer_list<std::string_view> names);

}  // namespace jitfix::record
