#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "advice.h"
#include "batch.h"
#include "io/destination.h"
#include "io/input.h"
#include "io/line_reader.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "symbolize/lookup.h"

namespace jitfix {

/// A profile to rewrite: a file or a pipe, or else a directory.
struct Profile {
  /// Opens `path`; `-` is standard input. The content of `later_parts` follows its own.
  explicit Profile(fs::path location, const std::vector<fs::path>& later_parts = {});

  /// The content of a file. For a directory, an Error.
  Input& input() const;
  bool is_directory() const { return !file; }
  std::string name() const { return file ? file->name() : path.string(); }

  fs::path path;
  std::unique_ptr<Input> file;
};

/// The options that matter to formats.
struct FormatOptions {
  LoadAddresses load_addresses;
  std::optional<fs::path> companion;
  std::optional<fs::path> emit_elf;
  std::string to;  ///< The format to convert to, if any.
  /// Whether the user has said what format the profile has.
  bool is_format_given = false;
  bool inlines_as_functions = false;
  bool merge_parts = false;
};

/// All that a rewriter works with.
struct Job {
  /// The output's path as a word of a viewer's command line.
  std::string output_word() const;

  /// Opens the output so that, between two pipes, lines pass on as they arrive, and are named by
  /// the symbols that have been logged by then.
  Output& open_filter(LineReader& lines) const;

  void add_elf_file(const fs::path& path, std::string_view content,
                    std::span<const Hole> holes = {}) const {
    destination.add_side_file(path, content, holes, "choose another file with --emit-elf");
  }

  Profile& profile;
  const FormatOptions& options;
  Lookup& lookup;
  Destination& destination;
  Diagnostics& diagnostics;
  Batch& batch;
};

/// What a rewrite has found. Its cost is booked with the job's lookup, and the files that it wrote
/// are with the job's destination.
struct Rewritten {
  /// The command that shows the result.
  std::string viewer;
  /// Whether the names were shared out in another run's proportions.
  bool is_estimate = false;
  /// Why no name could be given, if the format knows.
  std::string obstacle = {};
  /// Set if the rewrite has relied on a wrong guess. Its results are dropped, and this is run.
  std::function<Rewritten(const Job&)> again = {};
};

/// What a format has found out about a profile before it is rewritten.
struct Survey {
  /// Rewrites the profile, using what the survey has already read.
  std::function<Rewritten(const Job&)> rewrite;
  Recording recording = {};
  bool needs_symbols = true;
  /// The file of the run that has the addresses, if that is not the profile itself.
  std::optional<fs::path> run_file = std::nullopt;
};

struct SurveyOptions {
  const FormatOptions& format;
  /// Null if the symbols are to be found, for which all of the profile's processes must be known.
  const SymbolMap* given_symbols = nullptr;
};

/// How surely a file is of a format. The format that is surest gets the file.
enum class Likeness {
  kNone,
  kFaint,      ///< Any list might look like this.
  kShape,      ///< Its lines have the right shape.
  kKeyword,    ///< It has a word that other formats may have too.
  kStructure,  ///< It has words that only this format has, or its framing.
  kSignature,  ///< It has the magic number, or lines that the profiler signs.
};

constexpr Likeness likeness_if(bool condition, Likeness likeness) {
  return condition ? likeness : Likeness::kNone;
}

/// A format knows its syntax and nothing about choosing names.
struct Format {
  /// The options that only some formats take.
  struct Takes {
    bool companion = false;
    bool emit_elf = false;
    std::string_view to = {};
    bool merge_parts = false;
    bool inlines_as_functions = false;
    bool maps = false;
  };

  std::string_view name;
  /// For a file that begins with `head`, damaged or not. Null for a format of directories alone.
  Likeness (*recognise)(std::string_view head);
  /// It may read on; the input is rewound afterwards.
  Survey (*survey)(Profile& profile, const SurveyOptions& options);
  Takes takes = {};
  Advice advice = {};
  /// Whether it passes lines on as they arrive, and so must be recognised from its first ones.
  bool is_filter = false;
  bool wants_machine_code = false;
  /// Null for a format that is always a file.
  bool (*recognises_directory)(const fs::path& path) = nullptr;
  /// A short pattern for what only a rewritten profile holds; for a directory, in a file's name.
  /// A group `name` must be a symbol's, and a group `address` be followed by its symbol's name.
  std::string_view output_signature = {};
};

/// For a format that says nothing about processes or time.
template <Rewritten (*rewrite)(const Job&)>
Survey nothing_to_survey(Profile& /*profile*/, const SurveyOptions& /*options*/) {
  return {rewrite};
}

}  // namespace jitfix
