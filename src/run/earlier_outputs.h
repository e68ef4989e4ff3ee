#pragma once

#include <string>
#include <vector>

#include "run/request.h"

/// What jitfix has written before, and a user gives it again.
namespace jitfix {

bool is_report(const fs::path& path);

/// Takes those paths out of `profiles` that a wide pattern matches only after a first run: the
/// outputs of other profiles, their side files, the output folder and the report. Returns them.
std::vector<fs::path> take_earlier_outputs(std::vector<std::string>& profiles,
                                           const Request& request,
                                           const std::optional<fs::path>& report);

}  // namespace jitfix
