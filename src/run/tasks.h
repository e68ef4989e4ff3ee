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

/// A UsageError if the report would replace an input or the output, or lie in a profile.
void check_report_path(const fs::path& report, const std::optional<std::string>& output,
                       const std::vector<std::string>& profiles, const Request& request);

/// Fails as making a file there would.
void check_can_create(const fs::path& path, bool makes_folder);

/// Says what is to be said before a task is run. In a dry run, an Error if it could not write.
void check_task(const Task& task, const Request& request, Diagnostics& diagnostics);

/// An Error if `output` is or holds one of `files`, which the command line need not have named.
void refuse_to_replace(const symbols::LoadedFiles& files, const fs::path& output);

/// Someone else may have put a link at a name that the user has not chosen.
void refuse_link(const fs::path& default_output);

}  // namespace jitfix
