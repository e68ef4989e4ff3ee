#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"
#include "oprofile/session/sample_path.h"

namespace jitfix::oprofile {

/// The files of a session directory, or of an oparchive tree. Paths are relative to `root`.
struct SessionTree {
  struct Samples {
    fs::path file;
    SamplePath path;
  };

  /// Lists the tree without following any link.
  explicit SessionTree(fs::path directory);

  /// Whether `directory` is a session directory or an archive.
  static bool is_one(const fs::path& directory);

  bool is_archive() const { return !session.empty(); }
  fs::path current() const { return session / "samples" / "current"; }

  fs::path root;
  fs::path session;
  std::vector<Samples> samples;
  std::vector<fs::path> jit_objects;  ///< opjitconv's `PID.jo`.
  std::vector<fs::path> files;        ///< All regular files, the above included.
  std::vector<fs::path> links;
  std::vector<fs::path> empty_directories;
};

/// Builds a new tree. Links are made last, so that nothing is ever written through one.
class TreeWriter {
 public:
  explicit TreeWriter(fs::path root) : root_(std::move(root)) {}

  void write(const fs::path& path, std::string_view content);
  /// Keeps the permissions and the time, which opreport compares with the samples'.
  void copy(const fs::path& source, const fs::path& path);
  /// Copies all of `tree` that has not been written and is not `left_out`.
  void finish(const SessionTree& tree, const std::set<fs::path>& left_out);

  const fs::path& root() const { return root_; }

 private:
  fs::path prepare(const fs::path& path);

  fs::path root_;
};

/// Sets a file's modification time, in seconds since 1970.
void set_mtime(const fs::path& path, std::uint64_t seconds);

}  // namespace jitfix::oprofile
