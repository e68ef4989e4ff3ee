#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jitfix::symbols {

// V8's log writes a UTF-16 unit as itself, as `\n`, `\\`, `\xE9` or `\u20AC`.

/// As UTF-8.
std::string unescaped(std::string_view text);

/// The value of the last `//# KEY=VALUE` comment after a script's code; empty if there is none.
std::string_view last_directive_in(std::string_view script, std::string_view key,
                                   std::string_view newline);

/// Where each line but the first begins, counted in UTF-16 units.
std::vector<std::uint32_t> line_starts_in(std::string_view source);

}  // namespace jitfix::symbols
