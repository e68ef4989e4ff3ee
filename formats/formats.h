#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "format.h"

namespace jitfix {

/// What `--to` can ask for. A format says which it takes.
struct Conversion {
  std::string_view name;
  std::string_view from;  ///< For messages.
};
inline constexpr std::array kConversions = {Conversion{"cachegrind", "Callgrind"},
                                            Conversion{"pprof", "gperftools or jemalloc"}};

/// Every profile format.
std::vector<Format> all_formats();

/// The format called `name`, which must exist.
Format format_named(std::string_view name);

/// Refuses, or warns of, options that `format` does not take.
void check_options_apply(const Profile& profile, const Format& format, const FormatOptions& options,
                         Diagnostics& diagnostics);

/// Goes by the content. For a file of no known format, an Error that says what would work.
Format detect_format(Profile& profile);

}  // namespace jitfix
