#pragma once

#include <string>
#include <vector>

#include "run/request.h"

/// Recognises jitfix's own earlier outputs among its arguments.
namespace jitfix {

bool is_report(const fs::path& path);

/// Takes those paths out of `profiles` that a shell wildcard matches only after a first run: the
/// outputs of other profiles, their side files, the output folder and the report. Returns them.
std::vector<fs::path> take_earlier_outputs(std::vector<std::string>& profiles,
                                           const Request& request,
                                           const std::optional<fs::path>& report);

}  // namespace jitfix
