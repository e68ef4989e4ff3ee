#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"

namespace jitfix::fuzz {

/// Every profile format, every kind of symbol file, and `detect`, which lets jitfix choose.
std::vector<std::string> target_names();

/// Feeds inputs to one parser. They stay in memory, and nothing is written.
class Target {
 public:
  explicit Target(const std::string& name);

  /// Returns the parser's error, if any. A crash, or a changed total, is a finding.
  std::string run(std::string_view input);

 private:
  File file_ = File::scratch();
  std::function<void(const fs::path&)> parse_;
};

inline bool is_finding(std::string_view error) { return error.ends_with(kTotalChanged); }

}  // namespace jitfix::fuzz
