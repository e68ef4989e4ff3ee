#pragma once

#include <exception>
#include <optional>

#include "record/record.h"
#include "run/request.h"

namespace jitfix::cli {

/// The command line: what to do, and how to tell of it.
struct Options {
  /// The status of the recorded command if that has failed, and otherwise `own`, jitfix's status.
  int exit_status(int own) const { return command_status.value_or(0) != 0 ? *command_status : own; }

  Request request;  ///< For a recording, without tasks.
  std::optional<record::RecordOptions> recording;
  std::optional<fs::path> report;
  std::size_t top = 10;
  bool quiet = false;
  std::optional<int> command_status;  ///< Once a recorded command has ended.
  /// Why the request cannot be carried out. It is kept so that the report can give it too.
  std::exception_ptr failure;
};

/// Whether the words after the program's name mean `jitfix record`, and not a profile of that name.
bool asks_for_record(std::span<const char* const> words);

/// Nothing if the command line only asked for help or the version, which has then been printed.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace jitfix::cli
