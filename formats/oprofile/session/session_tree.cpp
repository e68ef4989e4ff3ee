#include "oprofile/session/session_tree.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <optional>

#include "support/text.h"

namespace jitfix::oprofile {
namespace {

std::optional<fs::path> session_in(const fs::path& directory) {
  for (const char* session : {"", "var/lib/oprofile"}) {
    if (fs::is_directory(directory / session / "samples" / "current")) return session;
  }
  return std::nullopt;
}

}  // namespace

bool SessionTree::is_one(const fs::path& directory) { return session_in(directory).has_value(); }

SessionTree::SessionTree(fs::path directory) : root(std::move(directory)) {
  if (!is_one(root)) {
    throw Error("{}: not an OProfile session directory or archive: it has no samples/current",
                root.string());
  }
  session = *session_in(root);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    const fs::path path = entry.path().lexically_relative(root);
    if (entry.is_symlink()) {
      links.push_back(path);
    } else if (entry.is_regular_file()) {
      files.push_back(path);
    } else if (!entry.is_directory()) {
      throw Error("{}: is not a file, a directory or a link", entry.path().string());
    } else if (fs::is_empty(entry.path())) {
      empty_directories.push_back(path);
    }
  }
  std::sort(files.begin(), files.end());
  std::sort(links.begin(), links.end());

  const std::string prefix = current().native() + "/";
  for (const fs::path& file : files) {
    std::string_view below = file.native();
    if (!take_prefix(below, prefix)) continue;
    if (auto path = SamplePath::parse(below)) samples.push_back({file, std::move(*path)});
    if (below.ends_with(".jo") && contains(below, "{anon:")) jit_objects.push_back(file);
  }
}

fs::path TreeWriter::prepare(const fs::path& path) {
  fs::path full = root_ / path;
  fs::create_directories(full.parent_path());
  return full;
}

void TreeWriter::write(const fs::path& path, std::string_view content) {
  File::create(prepare(path), path).write(content);
}

void TreeWriter::copy(const fs::path& source, const fs::path& path) {
  const fs::path target = prepare(path);
  fs::copy_file(source, target);
  fs::last_write_time(target, fs::last_write_time(source));
}

void TreeWriter::finish(const SessionTree& tree, const std::set<fs::path>& left_out) {
  for (const fs::path& directory : tree.empty_directories) {
    fs::create_directories(root_ / directory);
  }
  for (const fs::path& file : tree.files) {
    if (!left_out.contains(file)) copy(tree.root / file, file);
  }
  for (const fs::path& link : tree.links) prepare(link);
  for (const fs::path& link : tree.links) fs::copy_symlink(tree.root / link, root_ / link);
}

void set_mtime(const fs::path& path, std::uint64_t seconds) {
  const timespec time{static_cast<time_t>(seconds), 0};
  const std::array times = {time, time};
  if (::utimensat(AT_FDCWD, path.c_str(), times.data(), 0) != 0) {
    throw system_error(path.string(), "set the time");
  }
}

}  // namespace jitfix::oprofile
