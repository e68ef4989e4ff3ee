#include "oprofile/session/sample_path.h"

#include <fmt/format.h>

#include "support/re2.h"
#include "support/text.h"

namespace jitfix::oprofile {

std::optional<SamplePath> SamplePath::parse(std::string_view path) {
  static const RE2 kPath(R"((?s)(.*?)/\{dep\}/(.*?)(?:/\{cg\}/(.*))?/((?:[^/.]*\.){5}[^/]*))",
                         RE2::Latin1);
  SamplePath parts;
  if (!matches_whole(path, kPath, &parts.application, &parts.image, &parts.callee, &parts.spec)) {
    return std::nullopt;
  }
  return parts;
}

std::string SamplePath::spelled() const {
  return fmt::format("{}/{{dep}}/{}{}{}/{}", application, image, is_call_graph() ? "/{cg}/" : "",
                     callee, spec);
}

Image SamplePath::image_of(std::string_view part) const {
  if (take_prefix(part, "{anon:")) {
    Image result{std::string(take_until(part, '}'))};
    take_prefix(part, "/");
    result.process = parse_process_id(take_until(part, '.'));
    const auto first = parse_hex(take_until(part, '.'));
    const auto last = parse_hex(part);
    if (first && last) result.mapping = Extent{*first, *last};
    return result;
  }
  std::string_view fields = spec;
  for (int skipped = 0; skipped < 3; ++skipped) take_until(fields, '.');
  take_prefix(part, "{root}");
  return {std::string(part), parse_process_id(take_until(fields, '.'))};
}

}  // namespace jitfix::oprofile
