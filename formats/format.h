#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/destination.h"
#include "io/input.h"
#include "support/diagnostics.h"
#include "symbolize/coverage.h"
#include "symbolize/memory_map.h"
#include "symbolize/resolver.h"

namespace jitfix {

/// A profile to rewrite: a file or a pipe, or else a directory.
struct Profile {
  /// Opens `path`; `-` is standard input.
  explicit Profile(fs::path location);

  /// The content of a file. For a directory, an Error.
  Input& input() const;
  bool is_directory() const { return !file; }
  std::string name() const { return file ? file->name() : path.string(); }

  fs::path path;
  std::unique_ptr<Input> file;
  /// The second file of a format that has one. Its survey opens it, since a pipe opens only once.
  std::unique_ptr<Input> companion;
};

/// The options that matter to formats.
struct FormatOptions {
  LoadAddresses load_addresses;
  std::optional<fs::path> companion;
  std::optional<fs::path> emit_elf;
  bool to_cachegrind = false;
};

/// What must be known of a profile before its symbols are loaded.
struct ProfileInfo {
  Recording recording;
  bool needs_symbols = true;
  /// If `recording` comes from the first header alone: how to read them all, which takes time.
  Recording (*read_whole_recording)(Input& input) = nullptr;
};

/// All that a rewriter works with.
struct Job {
  Profile& profile;
  const FormatOptions& options;
  Resolver& resolver;
  Destination& destination;
  Coverage& coverage;
  Diagnostics& diagnostics;
  /// The command that shows the result, with `{}` for its path. A rewriter sets it.
  std::string viewer = {};
  /// Whether the names were shared out in another run's proportions. A rewriter may set it.
  bool estimated = false;
};

/// A format knows its syntax and nothing about choosing names.
struct Format {
  std::string_view name;
  /// Whether a file that begins with `head` is of this format, damaged or not. Null for the format
  /// of directories.
  bool (*recognises)(std::string_view head);
  /// Null if the format says nothing about processes or time. It may read on; the input is rewound.
  ProfileInfo (*inspect)(Profile& profile, const FormatOptions& options);
  void (*rewrite)(Job& job);
  /// Whether it passes lines on as they arrive, and so must be recognised from its first ones.
  bool is_filter = false;
};

}  // namespace jitfix
