#pragma once

#include <string_view>

namespace jitfix {

/// `text` without the colour codes that it begins with.
std::string_view after_colours(std::string_view text);

/// A line as its program wrote it: without the colour codes around it, and without the time stamp
/// that a CI service puts in front (`2026-01-31T12:00:00.1234567Z `, `[12:00:00] `).
std::string_view undecorated(std::string_view line);

}  // namespace jitfix
