#pragma once

#include <vector>

#include "format.h"
#include "support/diagnostics.h"

namespace jitfix::cli {

/// Finds the symbol files of each process in a profile, where runtimes and users leave them; a
/// process's best file comes first. If there is none at all, an Error that lists every place that
/// was tried.
std::vector<std::vector<fs::path>> discover_symbols(const Profile& profile, const ProfileInfo& info,
                                                    Diagnostics& diagnostics);

}  // namespace jitfix::cli
