#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "io/file.h"
#include "io/output.h"
#include "io/places.h"
#include "io/staging.h"

namespace jitfix {

/// Where one job's results go: a file, a stream or a directory, and any files that belong with it.
/// Nothing shows before `publish`, and then all of it does.
class Destination {
 public:
  struct Options {
    bool dry_run = false;
    /// The output replaces the input: it keeps the permissions, and is on the disk before it does.
    bool in_place = false;
    /// Files that no side file may replace.
    const Places* inputs = nullptr;
    /// What is made of these files is to be no more open to others than any of them.
    std::vector<fs::path> sources = {};
  };

  Destination(Staging& staging, fs::path path, Options options);
  ~Destination();

  /// Begins the main output. Calling it again starts over.
  Output& open(const Encoding& encoding);
  /// The same, but a stream gets the output as it is flushed, not when it is published.
  Output& open_live(const Encoding& encoding);
  /// Begins a main output that is a directory, and returns where to build it.
  fs::path open_directory();
  /// `cure` says what to do if `path` is an input or the output.
  void add_side_file(const fs::path& path, std::string_view content, std::span<const Hole> holes,
                     std::string_view cure);
  /// The same, in a folder that is made for it and replaced with it.
  void add_side_folder(const fs::path& path, std::string_view content, std::span<const Hole> holes);

  void publish();

  const fs::path& path() const { return path_; }
  /// Standard output, a pipe or a device: something that cannot be replaced, or stand beside a
  /// file.
  bool is_stream() const { return is_stream_; }
  const std::vector<fs::path>& side_files() const { return side_files_; }

 private:
  Staging::Move stage(const fs::path& path);
  void keep_private(const fs::path& path) const;
  void publish_to_stream(File& staged);

  Staging& staging_;
  fs::path path_;
  Options options_;
  bool is_stream_ = false;
  bool is_live_ = false;

  std::unique_ptr<Output> output_;
  std::optional<Staging::Move> main_;
  std::vector<Staging::Move> moves_;
  std::vector<fs::path> side_files_;
  std::vector<fs::path> stages_;
};

}  // namespace jitfix
