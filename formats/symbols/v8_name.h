#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "symbolize/symbol.h"

namespace jitfix::symbols {

/// `*` in `JS:*fib`, and the `o` and `'` that newer versions put around it.
std::string_view tier_prefix_of(std::string_view name);

/// What V8 calls a JavaScript function: `JS:*fib /app/x.js:3:13`. The views are into that name.
struct V8Name {
  /// Both a function and a path may hold spaces, so give the `file` if it is known.
  static std::optional<V8Name> parse(std::string_view name,
                                     std::optional<std::string_view> file = {});
  std::string spelled() const;

  std::string_view prefix;    ///< `JS:*`
  std::string_view function;  ///< Empty for one without a name.
  SourceLine place;           ///< Where its parameters begin. The file may be a URL, or empty.
};

}  // namespace jitfix::symbols
