#include "oprofile/session/sample_path.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace jitfix::oprofile {

std::optional<SamplePath> SamplePath::parse(std::string_view path) {
  constexpr std::string_view kDependency = "/{dep}/";
  constexpr std::string_view kCallGraph = "/{cg}/";
  constexpr int kDotsInSpec = 5;

  const std::string_view spec = base_name(path);
  const std::size_t dependency = path.find(kDependency);
  const std::size_t images_at = dependency + kDependency.size();
  if (dependency == std::string_view::npos || images_at + spec.size() >= path.size() ||
      std::count(spec.begin(), spec.end(), '.') < kDotsInSpec) {
    return std::nullopt;
  }
  const std::string_view images = path.substr(images_at, path.size() - spec.size() - 1 - images_at);
  const std::size_t call_graph = images.find(kCallGraph);
  const std::string_view callee =
      call_graph == std::string_view::npos ? "" : images.substr(call_graph + kCallGraph.size());
  return SamplePath{std::string(path.substr(0, dependency)),
                    std::string(images.substr(0, call_graph)), std::string(callee),
                    std::string(spec)};
}

std::string SamplePath::spelled() const {
  return fmt::format("{}/{{dep}}/{}{}{}/{}", application, image, is_call_graph() ? "/{cg}/" : "",
                     callee, spec);
}

Image SamplePath::image_of(std::string_view part) const {
  if (take_prefix(part, "{anon:")) {
    Image result{std::string(take_until(part, '}')), std::nullopt, std::nullopt};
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
  return {std::string(part), parse_process_id(take_until(fields, '.')), std::nullopt};
}

}  // namespace jitfix::oprofile
