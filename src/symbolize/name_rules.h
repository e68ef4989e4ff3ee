#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/pattern.h"
#include "symbolize/stable_files.h"
#include "symbolize/symbol.h"

namespace jitfix {

/// Whether a runtime gives this name to code in its own executable or library.
bool describes_native_code(std::string_view name);

/// What jitfix knows about the names that runtimes give their code, and the user's own rules.
class NameRules {
 public:
  /// A pattern and its replacement, in which `\1` stands for the first group.
  using Rename = std::pair<std::string, std::string>;

  /// How much is taken out of names. Each level builds on the one before.
  enum class Level { kAsGiven, kMergedTiers, kStable };

  /// Where some code comes from, for a name that does not say.
  struct Origin {
    std::string_view function;
    std::string_view file;
  };

  explicit NameRules(Level level = Level::kAsGiven, const std::vector<Rename>& renames = {});

  bool changes_names() const { return !tier_rules_.empty() || !user_rules_.empty(); }
  bool makes_stable() const { return !stable_rules_.empty(); }
  /// The name after `--merge-tiers`, `--stable-names` and `--rename`.
  std::string apply(std::string name, const StableFiles& files = {},
                    const Origin& origin = {}) const;
  /// The source position that a name spells out, if any. The result points into `name`.
  SourceLine location_in(std::string_view name) const;

 private:
  struct Rule {
    std::shared_ptr<const re2::RE2> pattern;
    std::string replacement;
  };

  std::optional<std::string> made_stable(std::string_view name, const StableFiles& files,
                                         const Origin& origin) const;

  std::vector<Rule> tier_rules_;
  std::vector<Rule> stable_rules_;
  std::vector<Rule> user_rules_;
  std::vector<std::shared_ptr<const re2::RE2>> locations_;
};

}  // namespace jitfix
