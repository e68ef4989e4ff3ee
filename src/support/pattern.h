#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace jitfix {

/// Compiles a pattern that works on bytes. One that does not compile is a UsageError.
std::shared_ptr<const re2::RE2> compile_pattern(const std::string& pattern);

/// The groups of a match of a built-in pattern, which has at most four. They point into the text.
class Match {
 public:
  static std::optional<Match> find(const re2::RE2& pattern, std::string_view text);

  /// Null if the pattern has no such group.
  std::string_view* group(const std::string& name);
  /// `replacement`, in which `\1` stands for the first group.
  std::string rewrite(const std::string& replacement) const;

 private:
  static constexpr int kGroups = 5;

  explicit Match(const re2::RE2& pattern) : pattern_(&pattern) {}

  const re2::RE2* pattern_;
  std::array<std::string_view, kGroups> groups_;
};

}  // namespace jitfix
