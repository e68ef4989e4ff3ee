#pragma once

#include <vector>

#include "core/diagnostics.h"
#include "format.h"

namespace jitfix::cli {

/// Finds the symbol file of each process in a profile, where runtimes and users leave them. If
/// there is none at all, an Error that lists every place that was tried.
std::vector<fs::path> discover_symbols(const Profile& profile, const Recording& recording,
                                       const FormatOptions& options, Diagnostics& diagnostics);

}  // namespace jitfix::cli
