#include "run/tasks.h"

#include <algorithm>
#include <cstring>
#include <set>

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
  require(std::count(request.inputs.begin(), request.inputs.end(), kStandardStream) <= 1,
          "standard input can be read only once");
  require(std::none_of(request.inputs.begin(), request.inputs.end(),
                       [](const fs::path& path) { return path.empty(); }),
          "an input's path is empty");
}

/// A prefix, because KCachegrind adds up all files whose names begin like the one it is given.
fs::path default_output(const fs::path& profile, const Request& request) {
  if (!request.output_directory && is_stream_path(profile)) return kStandardStream;
  fs::path path = profile == kStandardStream ? "stdin" : profile;
  if (!path.has_filename()) path = path.parent_path();
  if (path.filename() == "." || path.filename() == "..") path = resolved(path);
  path =
      request.output_directory.value_or(path.parent_path()) / ("fixed." + path.filename().string());
  refuse_link(path);
  return path;
}

void check_lies_outside(const fs::path& report, const std::vector<Task>& tasks) {
  if (is_stream_path(report)) return;
  const fs::path directory = resolved(report).parent_path();
  for (const auto& [input, output, later_parts, parent] : tasks) {
    require(!lies_in(directory, resolved(input)) && !lies_in(directory, resolved(output)),
            "the report cannot lie inside a profile's directory");
  }
}

class OutputClaims {
 public:
  explicit OutputClaims(const std::vector<fs::path>& inputs) {
    for (const fs::path& input : inputs) {
      if (!is_stream_path(input)) inputs_.insert(resolved(input));
    }
  }

  void claim(const fs::path& path, bool may_be_input) {
    require(!path.empty(), "an output's path is empty");
    if (path != kStandardStream && is_stream_path(path)) return;
    const fs::path place = path == kStandardStream ? path : resolved(path);
    // What lies inside a directory sorts right after it.
    const auto input = inputs_.lower_bound(place);
    const bool is_replaced = input != inputs_.end() && lies_in(*input, place);
    if (!may_be_input && is_replaced) {
      throw UsageError("{}: the output would replace an input{}", path.string(),
                       *input == place ? "; only --in-place may replace a profile"
                                       : " that lies in it; name a new file, or use --output-dir");
    }
    if (!outputs_.insert(place).second) {
      throw UsageError("{}: two outputs would go to this one place", path.string());
    }
  }

 private:
  std::set<fs::path> inputs_;
  std::set<fs::path> outputs_;
};

}  // namespace

std::vector<Task> plan_tasks(std::vector<std::string> profiles,
                             const std::optional<std::string>& output,
                             const std::optional<fs::path>& report, const Request& request) {
  std::vector<fs::path> later_parts;
  if (request.format_options.merge_parts && profiles.size() > 1) {
    require(!request.in_place, "--in-place cannot merge several files");
    // Callgrind numbers the parts, and leaves the last without a number.
    std::ranges::sort(profiles, [](const std::string& a, const std::string& b) {
      return ::strverscmp(a.c_str(), b.c_str()) < 0;
    });
    if (profiles[1].starts_with(profiles[0] + ".")) {
      std::rotate(profiles.begin(), profiles.begin() + 1, profiles.end());
    }
    later_parts.assign(profiles.begin() + 1, profiles.end());
    profiles.resize(1);
  }
  check_combinations(profiles.size(), output.has_value(), request);
  OutputClaims claims(request.inputs);
  std::vector<Task> tasks;
  for (const std::string& profile : profiles) {
    if (request.in_place) {
      require(!is_stream_path(profile), "--in-place needs a file, not a stream");
      require(!output || same_file(*output, profile), "--in-place cannot be combined with -o");
      tasks.push_back({profile, profile});
    } else {
      tasks.push_back(
          {profile,
           output ? fs::path(*output)
                  : default_output(later_parts.empty() ? fs::path(profile) : later_parts.back(),
                                   request),
           later_parts});
    }
    if (!request.dry_run) claims.claim(tasks.back().output, request.in_place);
  }
  if (request.format_options.emit_elf) claims.claim(*request.format_options.emit_elf, false);
  if (report) {
    claims.claim(*report, false);
    check_lies_outside(*report, tasks);
  }
  return tasks;
}

void refuse_link(const fs::path& default_output) {
  std::error_code ignored;
  if (!fs::is_symlink(default_output, ignored) || is_stream_path(default_output)) return;
  throw Error("{}: is a symbolic link; remove it, or name it with -o to write where it leads",
              default_output.string());
}

void refuse_to_replace(const std::vector<symbols::LoadedFile>& files, const fs::path& output) {
  std::error_code ignored;
  if (is_stream_path(output) || !fs::exists(output, ignored)) return;
  const fs::path place = resolved(output);
  for (const symbols::LoadedFile& file : files) {
    if (!lies_in(resolved(file.path), place)) continue;
    throw Error("{}: the output would replace the symbol file {}", output.string(),
                file.path.string());
  }
}

}  // namespace jitfix
