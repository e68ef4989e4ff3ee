#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbolize/symbol.h"

namespace re2 {
class RE2;
}

namespace jitfix {

/// Compiles a pattern that works on bytes. One that does not compile is a UsageError.
std::shared_ptr<const re2::RE2> compile_pattern(const std::string& pattern);

/// The readable form of a mangled C++ name; any other name as it is.
std::string demangled(std::string_view name);

/// Whether a runtime gives this name to code in its own executable or library.
bool describes_native_code(std::string_view name);

/// What jitfix knows about the names that runtimes give their code, and the user's own rules.
class NameRules {
 public:
  /// A pattern and its replacement, in which `\1` stands for the first group.
  using Rename = std::pair<std::string, std::string>;

  explicit NameRules(bool merge_tiers = false, const std::vector<Rename>& renames = {});

  /// The name after `--merge-tiers` and `--rename`.
  std::string apply(std::string name) const;
  /// The source position that a name spells out, if any. The result points into `name`.
  SourceLine location_in(std::string_view name) const;

 private:
  struct Rule {
    std::shared_ptr<const re2::RE2> pattern;
    std::string replacement;
  };

  std::vector<Rule> tier_rules_;
  std::vector<Rule> user_rules_;
  std::vector<std::shared_ptr<const re2::RE2>> locations_;
};

}  // namespace jitfix
