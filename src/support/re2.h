#pragma once

#include <re2/re2.h>

#include <string_view>

/// RE2 takes text as a StringPiece. Depending on its version and on how Abseil was built, that is a
/// class of RE2, a class of Abseil, or std::string_view, and not all of them convert to each other.
namespace jitfix {

inline re2::StringPiece piece_of(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view view_of(re2::StringPiece piece) { return {piece.data(), piece.size()}; }

/// Whether `pattern` matches all of `text`. Its groups are stored in `groups`.
template <typename... Groups>
bool matches_whole(std::string_view text, const RE2& pattern, Groups... groups) {
  return RE2::FullMatch(piece_of(text), pattern, groups...);
}

/// Whether `pattern` matches somewhere in `text`. Its groups are stored in `groups`.
template <typename... Groups>
bool matches_part(std::string_view text, const RE2& pattern, Groups... groups) {
  return RE2::PartialMatch(piece_of(text), pattern, groups...);
}

}  // namespace jitfix
