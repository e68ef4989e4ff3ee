#pragma once

#include <string_view>

#include "support/text.h"

namespace jitfix::pprof {

/// Whether `name` is what a symbolizer writes when it knows none.
inline bool is_placeholder(std::string_view name) {
  return name.empty() || name == "??" || name == "???" || name == "[unknown]" ||
         name == "<unknown>" || (has_hex_prefix(name) && parse_hex(name));
}

}  // namespace jitfix::pprof
