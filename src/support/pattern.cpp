#include "support/pattern.h"

#include <algorithm>

#include "support/error.h"
#include "support/re2.h"
#include "support/text.h"

namespace jitfix {

std::shared_ptr<const RE2> compile_pattern(const std::string& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  auto compiled = std::make_shared<const RE2>(pattern, options);
  if (!compiled->ok()) throw UsageError("bad pattern {}: {}", excerpt(pattern), compiled->error());
  return compiled;
}

std::optional<Match> Match::find(const RE2& pattern, std::string_view text) {
  std::array<re2::StringPiece, kGroups> pieces;
  if (!pattern.Match(piece_of(text), 0, text.size(), RE2::UNANCHORED, pieces.data(), kGroups)) {
    return std::nullopt;
  }
  Match match(pattern);
  std::ranges::transform(pieces, match.groups_.begin(), view_of);
  return match;
}

std::string_view* Match::group(const std::string& name) {
  const auto found = pattern_->NamedCapturingGroups().find(name);
  if (found == pattern_->NamedCapturingGroups().end()) return nullptr;
  return &groups_.at(static_cast<std::size_t>(found->second));
}

std::string Match::rewrite(const std::string& replacement) const {
  std::array<re2::StringPiece, kGroups> pieces;
  std::ranges::transform(groups_, pieces.begin(), piece_of);
  std::string result;
  pattern_->Rewrite(&result, replacement, pieces.data(), kGroups);
  return result;
}

}  // namespace jitfix
