#include "run/tasks.h"

#include <algorithm>
#include <cstring>
#include <set>

#include <unistd.h>

#include "run/earlier_outputs.h"
#include "support/short_paths.h"

namespace jitfix {
namespace {

void require(bool condition, std::string_view complaint) {
  if (!condition) throw UsageError("{}", complaint);
}

void check_combinations(std::size_t profile_count, bool has_output, const Request& request) {
  const FormatOptions& format = request.format_options;
  const bool has_one = profile_count <= 1;
  require(has_one || !has_output, "-o takes one profile; use --output-dir for several");
  require(has_one || !format.emit_elf, "--emit-elf takes one profile");
  require(!request.output_directory || (!has_output && !request.in_place),
          "--output-dir cannot be combined with -o or --in-place");
  require(format.to.empty() || !format.emit_elf, "--to cannot be combined with --emit-elf");
}

/// Profiles of one name in several folders are told apart in an output folder by those folders.
class DefaultOutputs {
 public:
  DefaultOutputs(const std::vector<std::string>& profiles, const Request& request)
      : folder_(request.output_directory) {
    for (const std::string& profile : profiles) {
      if (folder_) paths_.add(fs::absolute(file_of(profile)).lexically_normal().native());
    }
  }

  fs::path of(const fs::path& profile) const {
    if (!folder_ && is_stream_path(profile)) return kStandardStream;
    const fs::path file = file_of(profile);
    const std::string name =
        replace_all(paths_.shorten(fs::absolute(file).lexically_normal().native()), "/", "_");
    fs::path output = folder_.value_or(file.parent_path()) / (std::string(kOutputPrefix) + name);
    refuse_link(output);
    return output;
  }

 private:
  static fs::path file_of(const fs::path& profile) {
    fs::path path = profile == kStandardStream ? "stdin" : profile;
    if (!path.has_filename()) path = path.parent_path();
    return path.filename() == "." || path.filename() == ".." ? resolved(path) : path;
  }

  std::optional<fs::path> folder_;
  ShortPaths paths_;
};

/// Leaves the first in `profiles`, and returns the others in order.
std::vector<fs::path> take_later_parts(std::vector<std::string>& profiles) {
  // Callgrind numbers the parts, and leaves the last without a number.
  std::ranges::sort(profiles, [](const std::string& a, const std::string& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
  if (profiles[1].starts_with(profiles[0] + ".")) {
    std::rotate(profiles.begin(), profiles.begin() + 1, profiles.end());
  }
  std::vector<fs::path> later_parts(profiles.begin() + 1, profiles.end());
  profiles.resize(1);
  return later_parts;
}

void check_lies_outside(const fs::path& report, const fs::path& profile) {
  require(is_stream_path(report) || profile.empty() ||
              !lies_in(resolved(report).parent_path(), resolved(profile)),
          "the report cannot lie inside a profile's directory");
}

class OutputClaims {
 public:
  explicit OutputClaims(const Places& inputs) : inputs_(inputs) {}

  void claim(const fs::path& path, bool may_be_input) {
    require(!path.empty(), "an output's path is empty");
    if (path != kStandardStream && is_stream_path(path)) return;
    const fs::path place = path == kStandardStream ? path : resolved(path);
    if (const fs::path* input = may_be_input ? nullptr : inputs_.replaced_by(path)) {
      throw UsageError("{}: the output would replace an input{}", path.string(),
                       *input == place ? "; only --in-place may replace a profile"
                                       : " that lies in it; name a new file, or use --output-dir");
    }
    if (!outputs_.insert(place).second) {
      throw UsageError("{}: two outputs would go to this one place; give each its own path",
                       path.string());
    }
  }

 private:
  const Places& inputs_;
  std::set<fs::path> outputs_;
};

}  // namespace

void check_report_path(const fs::path& report, const std::optional<std::string>& output,
                       const std::vector<std::string>& profiles, const Request& request) {
  OutputClaims claims(request.inputs);
  claims.claim(report, false);
  if (output && !output->empty() && !request.dry_run) claims.claim(*output, true);
  for (const std::string& profile : profiles) check_lies_outside(report, profile);
  std::error_code ignored;
  if (!fs::is_regular_file(report, ignored) || is_report(report)) return;
  for (const symbols::SymbolSource& source : request.symbols) {
    if (source.path.empty() || !lies_in(resolved(report), resolved(source.path))) continue;
    throw Error("{}: the report would replace the symbol file of that name", report.string());
  }
}

std::vector<Task> plan_tasks(std::vector<std::string> profiles,
                             const std::optional<std::string>& output,
                             const std::optional<fs::path>& report, const Request& request) {
  std::vector<fs::path> later_parts;
  if (request.format_options.merge_parts && profiles.size() > 1) {
    require(!request.in_place, "--in-place cannot merge several files");
    later_parts = take_later_parts(profiles);
  }
  check_combinations(profiles.size(), output.has_value(), request);
  const DefaultOutputs defaults(profiles, request);
  OutputClaims claims(request.inputs);
  std::vector<Task> tasks;
  for (const std::string& profile : profiles) {
    Task& task = tasks.emplace_back(Task{profile, output.value_or(profile), later_parts});
    if (request.in_place) {
      require(!is_stream_path(profile), "--in-place needs a file, not a stream");
      require(!output || same_file(*output, profile), "--in-place cannot be combined with -o");
      task.output = profile;
    } else if (!output) {
      task.output = defaults.of(later_parts.empty() ? task.input : later_parts.back());
      task.has_default_output = !request.output_directory;
    }
    if (!request.dry_run || !is_stream_path(task.output)) {
      claims.claim(task.output, request.in_place);
    }
  }
  if (request.format_options.emit_elf) claims.claim(*request.format_options.emit_elf, false);
  if (report) {
    claims.claim(*report, false);
    for (const Task& task : tasks) check_lies_outside(*report, task.output);
  }
  return tasks;
}

void check_can_create(const fs::path& path, bool makes_folder) {
  if (is_stream_path(path)) return;
  fs::path folder = resolved(path).parent_path();
  std::error_code ignored;
  while (makes_folder && !fs::exists(folder, ignored) && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  if (::access((folder / ".").c_str(), W_OK | X_OK) != 0) {
    throw system_error(path.string(), "create");
  }
}

void check_task(const Task& task, const Request& request, Diagnostics& diagnostics) {
  if (!task.passed_over.empty()) {
    diagnostics.note("passed over {} of an earlier run, the first being {}",
                     counted(task.passed_over.size(), "output"), task.passed_over.front().string());
  }
  if (!request.dry_run) return;
  if (const auto& elf = request.format_options.emit_elf) check_can_create(*elf, false);
  try {
    check_can_create(task.output, request.output_directory.has_value());
  } catch (const Error& error) {
    // A dry run is also the way to check a profile in a folder that cannot be written.
    if (!task.has_default_output) throw;
    diagnostics.note("a real run would fail: {}", error.what());
  }
}

void refuse_link(const fs::path& default_output) {
  std::error_code ignored;
  if (!fs::is_symlink(default_output, ignored) || is_stream_path(default_output)) return;
  throw Error("{}: is a symbolic link; remove it, or name it with -o to write where it leads",
              default_output.string());
}

void refuse_to_replace(const symbols::LoadedFiles& files, const fs::path& output) {
  if (const fs::path* file = files.places.replaced_by(output)) {
    throw Error("{}: the output would replace the symbol file {}", output.string(), file->string());
  }
}

}  // namespace jitfix
