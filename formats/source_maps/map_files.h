#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "source_maps/source_map.h"

namespace jitfix::source_maps {

/// `--path-map`: what a path or URL began with when the program ran, and what it begins with here.
using PathMap = std::vector<std::pair<std::string, std::string>>;

/// The longest prefix that matches counts. Any URL but a file's stays a URL.
std::string local_path(std::string_view name, const PathMap& paths);

/// Nothing unless `path` is that of a regular file. An Error if the file is too large.
std::optional<std::string> read_local_file(const std::string& path);

/// Empty if the script names no map.
std::string_view map_url_in(std::string_view script);

/// Reads the map that the script at `script_path` names, and makes its sources local paths.
SourceMap read_map(std::string_view url, const std::string& script_path, const PathMap& paths);

/// Whether the script is a local file that names a map, and that map is there.
bool has_map(std::string_view script);

}  // namespace jitfix::source_maps
