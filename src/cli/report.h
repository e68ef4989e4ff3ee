#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "run/job.h"

namespace jitfix::cli {

/// The JSON of `--report`. Its keys are documented in jitfix(1); scripts depend on them, so keys
/// may be added but never changed or removed.
std::string build_report(const std::vector<Outcome>& outcomes, const Options& options,
                         int exit_status, const std::optional<std::string>& error);

}  // namespace jitfix::cli
