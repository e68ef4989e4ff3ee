#pragma once

#include <any>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/file.h"
#include "support/address.h"
#include "support/once_map.h"

namespace jitfix {

/// The start of an output's default name. A prefix, because KCachegrind adds up all files whose
/// names begin like the one it is given.
inline constexpr std::string_view kOutputPrefix = "fixed.";

/// One profile, and where its result goes.
struct Task {
  /// What messages call it.
  std::string subject() const {
    if (input == kStandardStream) return "standard input";
    return input.empty() ? output : input;
  }

  fs::path input;  ///< Empty if there is only an ELF file to write.
  fs::path output;
  std::vector<fs::path> later_parts = {};  ///< With `--merge-parts`.
  /// The profile's process, and the one that it was forked from, where only the caller knows.
  std::optional<ProcessId> process = std::nullopt;
  std::optional<ProcessId> parent = std::nullopt;
  /// Whether nothing on the command line says where the output goes.
  bool has_default_output = false;
  /// Earlier outputs among the arguments, of which this task has to tell.
  std::vector<fs::path> passed_over = {};
};

/// The profiles of one run, for a format whose outputs have to agree with each other.
class Batch {
 public:
  explicit Batch(std::span<const Task> tasks) : tasks_(tasks) {}

  std::span<const Task> tasks() const { return tasks_; }

  /// What the first job to ask for `key` has made.
  template <typename Make>
  const auto& once(const std::string& key, Make make) {
    return std::any_cast<const decltype(make())&>(made_.get(key, make));
  }

 private:
  std::span<const Task> tasks_;
  OnceMap<std::string, std::any> made_;
};

}  // namespace jitfix
