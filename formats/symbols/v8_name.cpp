#include "symbols/v8_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.h"

namespace jitfix::symbols {
namespace {

/// A function called `GET /users` is likelier than a folder whose name ends in a space.
std::size_t space_before_file(std::string_view name) {
  if (name.ends_with(' ')) return name.size() - 1;
  for (const char* start : {" file://", " /"}) {
    if (contains(name, start)) return name.rfind(start);
  }
  return name.rfind(' ');
}

}  // namespace

std::string_view tier_prefix_of(std::string_view name) {
  take_until(name, ':');
  const std::size_t tier = name.starts_with('o') ? 1 : 0;
  if (tier >= name.size() || !contains("~^+*", name.substr(tier, 1))) return {};
  return name.substr(0, tier + (name.substr(tier + 1).starts_with('\'') ? 2 : 1));
}

std::optional<V8Name> V8Name::parse(std::string_view name, std::optional<std::string_view> file) {
  constexpr std::array<std::string_view, 6> kKinds = {
      "JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval"};
  const std::string_view kind = name.substr(0, name.find(':'));
  if (std::ranges::count(kKinds, kind) == 0 || kind == name) return std::nullopt;
  const std::string_view prefix = name.substr(0, kind.size() + 1 + tier_prefix_of(name).size());
  name.remove_prefix(prefix.size());
  const std::uint64_t column = take_last_number(name).value_or(kForever);
  const std::uint64_t line = take_last_number(name).value_or(kForever);
  const std::size_t space = file && name.ends_with(fmt::format(" {}", *file))
                                ? name.size() - file->size() - 1
                                : space_before_file(name);
  if (space == std::string_view::npos || !std::in_range<std::uint32_t>(std::max(line, column))) {
    return std::nullopt;
  }
  return V8Name{prefix,
                name.substr(0, space),
                {name.substr(space + 1), static_cast<std::uint32_t>(line),
                 static_cast<std::uint32_t>(column)}};
}

std::string V8Name::spelled() const {
  return fmt::format("{}{} {}:{}:{}", prefix, function, place.file, place.line, place.column);
}

}  // namespace jitfix::symbols
