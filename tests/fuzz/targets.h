#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace jitfix::fuzz {

/// Every profile format, every kind of symbol file, and `detect`, which lets jitfix choose.
std::vector<std::string> target_names();

/// Feeds inputs to one parser through a whole job, as the command line would.
class Target {
 public:
  explicit Target(const std::string& name);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target();

  /// Returns the job's error, if any. A crash, or a changed total, is a finding.
  std::string run(std::string_view input);

 private:
  struct Setup;
  std::unique_ptr<Setup> setup_;
};

inline bool is_finding(std::string_view error) { return error.ends_with(kTotalChanged); }

}  // namespace jitfix::fuzz
