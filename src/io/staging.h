#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "io/file.h"

namespace jitfix {

/// Keeps track of the unfinished outputs of all jobs, so that none outlives a signal.
///
/// An output grows under a hidden name beside its final path, and is renamed when it is whole.
/// What a killed process leaves is removed by the next that writes into that folder.
class Staging {
 public:
  struct Move {
    fs::path staged;
    fs::path final;
  };

  /// Makes a hidden directory inside `parent`. `name` is the output that messages speak of.
  fs::path make_directory(const fs::path& parent, std::string_view name);
  /// Removes such a directory with all that is in it.
  void remove(const fs::path& directory);
  /// Makes all the moves or none. What they replace ends up at the staged paths.
  void publish(const std::vector<Move>& moves);
  /// Removes everything, and blocks all further work. For a process that is about to die.
  void abandon();

 private:
  std::mutex mutex_;
  std::map<fs::path, File> directories_;  ///< Each is locked.
  std::set<fs::path> tidied_;
};

}  // namespace jitfix
