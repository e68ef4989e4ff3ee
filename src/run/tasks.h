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

/// Throws the Error that creating a file at `path` would give.
void check_can_create(const fs::path& path, bool makes_folder);

/// Notes the arguments that were passed over. In a dry run, an Error if the task could not write.
void check_task(const Task& task, const Request& request, Diagnostics& diagnostics);

/// An Error if `output` is or holds one of `files`, which the command line need not have named.
void refuse_to_replace(const symbols::LoadedFiles& files, const fs::path& output);

/// An Error if a default output is a symbolic link, which someone else may have put there.
void refuse_link(const fs::path& default_output);

}  // namespace jitfix
