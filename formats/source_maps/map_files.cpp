#include "source_maps/map_files.h"

#include "io/input.h"
#include "support/limits.h"
#include "support/text.h"
#include "symbols/v8_text.h"

namespace jitfix::source_maps {
namespace {

bool has_scheme(std::string_view url) { return url.find(':') < url.find('/'); }

/// The local path of a URL that stands in the file at `base`.
std::string path_beside(std::string_view url, const std::string& base, const PathMap& paths) {
  if (has_scheme(url) || url.starts_with('/')) return local_path(url, paths);
  const std::string relative = percent_decoded(url.substr(0, url.find('?')));
  if (has_scheme(base)) return local_path(base.substr(0, base.rfind('/') + 1) + relative, paths);
  return (fs::path(base).parent_path() / relative).lexically_normal();
}

bool is_local_file(const std::string& path) {
  std::error_code ignored;
  return !has_scheme(path) && fs::is_regular_file(path, ignored);
}

/// `webpack://PACKAGE/./src/a.ts` is `src/a.ts` in the project's folder.
std::string without_bundler_scheme(std::string_view path) {
  if (!take_prefix(path, "webpack://")) return std::string(path);
  take_until(path, '/');
  return fs::path(path).lexically_normal();
}

/// A tool writes a script and its map together. Copying them may take a moment.
void check_age(const std::string& map, const std::string& script) {
  constexpr std::chrono::seconds kLongestPause(10);
  if (is_local_file(script) &&
      fs::last_write_time(map) + kLongestPause < fs::last_write_time(script)) {
    throw Error(
        "the map is older than the script; build both again, or touch the map if it is right");
  }
}

}  // namespace

std::string local_path(std::string_view name, const PathMap& paths) {
  std::string path = path_of_url(name);
  std::size_t longest = 0;
  std::string moved = path;
  for (const auto& [given, to] : paths) {
    const std::string from = path_of_url(given);
    if (from.size() <= longest || !path.starts_with(from)) continue;
    const std::string rest = path.substr(from.size());
    if (!from.ends_with('/') && !rest.empty() && !rest.starts_with('/')) continue;
    longest = from.size();
    moved = fs::absolute(rest.empty() ? fs::path(to) : to / fs::path(rest).relative_path())
                .lexically_normal();
  }
  return moved;
}

std::optional<std::string> read_local_file(const std::string& path) {
  if (!is_local_file(path)) return std::nullopt;
  if (fs::file_size(path) > limits::kSourceMapBytes) {
    throw Error("{} is larger than the limit of {} MiB", path,
                limits::kSourceMapBytes / limits::kMiB);
  }
  return std::string(Input(fs::path(path)).read_all());
}

std::string_view map_url_in(std::string_view script) {
  return symbols::last_directive_in(script, "sourceMappingURL", "\n");
}

SourceMap read_map(std::string_view url, const std::string& script_path, const PathMap& paths) {
  const bool is_inline = url.starts_with("data:");
  const std::string path = is_inline ? script_path : path_beside(url, script_path, paths);
  const std::optional<std::string> json =
      is_inline ? content_of_data_url(url) : read_local_file(path);
  if (!json) {
    throw Error("{} is not a file on this machine; --path-map FROM=TO says where it is",
                excerpt(path));
  }
  if (!is_inline) check_age(path, script_path);
  SourceMap map = parse_source_map(*json);
  for (std::string& source : map.sources) {
    if (!source.empty()) {
      source = without_bundler_scheme(path_beside(source.substr(0, source.find('?')), path, paths));
    }
  }
  return map;
}

bool has_map(std::string_view script) try {
  const std::string path = path_of_url(script);
  const std::string text = read_local_file(path).value_or("");
  const std::string_view url = map_url_in(text);
  return url.starts_with("data:") || (!url.empty() && is_local_file(path_beside(url, path, {})));
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace jitfix::source_maps
