#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/request.h"

namespace jitfix {

/// Gives each profile its output path. Options that contradict each other, and outputs that would
/// replace an input or each other, are a UsageError.
std::vector<Task> plan_tasks(std::vector<std::string> profiles,
                             const std::optional<std::string>& output,
                             const std::optional<fs::path>& report, const Request& request);

/// An Error if `output` is or holds one of `files`, which the command line need not have named.
void refuse_to_replace(const std::vector<symbols::LoadedFile>& files, const fs::path& output);

/// Someone else may have put a link at a name that the user has not chosen.
void refuse_link(const fs::path& default_output);

}  // namespace jitfix
