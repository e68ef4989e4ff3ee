#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jitfix::symbols {

/// `*` in `JS:*fib`, and the `o` and `'` that newer versions put around it.
std::string_view tier_prefix_of(std::string_view name);

// V8's log writes a UTF-16 unit as itself, as `\n`, `\\`, `\xE9` or `\u20AC`.

/// As UTF-8.
std::string unescaped(std::string_view text);

/// Where each line but the first begins, counted in UTF-16 units.
std::vector<std::uint32_t> line_starts_in(std::string_view source);

}  // namespace jitfix::symbols
