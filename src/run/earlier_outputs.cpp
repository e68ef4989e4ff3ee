#include "run/earlier_outputs.h"

#include <set>

#include "support/pattern.h"
#include "support/re2.h"

namespace jitfix {

bool is_report(const fs::path& path) try {
  constexpr std::size_t kHead = 64;
  if (is_stream_path(path)) return false;
  Input input(path);
  input.fill_to(kHead);
  return contains(input.window().substr(0, kHead), "\"jitfix\": ");
} catch (const Error&) {
  return false;
}

std::vector<fs::path> take_earlier_outputs(std::vector<std::string>& profiles,
                                           const Request& request,
                                           const std::optional<fs::path>& report) {
  if (profiles.size() < 2 || request.in_place) return {};
  std::set<fs::path> given;
  for (const std::string& profile : profiles) given.insert(resolved(profile));
  const fs::path folder = request.output_directory ? resolved(*request.output_directory) : "";
  const fs::path report_path = report ? resolved(*report) : "";
  const auto output_name = compile_pattern(RE2::QuoteMeta(piece_of(kOutputPrefix)) +
                                           R"((.+?)(?:\.[0-9a-f]{8}\.jit(?:\.so)?)?)");
  const auto is_output = [&](const std::string& profile) {
    const fs::path path = resolved(profile);
    std::string original;
    if (!matches_whole(path.filename().native(), *output_name, &original)) {
      return path == folder ||
             ((path == report_path || path.extension() == ".json") && is_report(path));
    }
    return given.contains(path.parent_path() / original) || path.parent_path() == folder;
  };
  const auto outputs =
      std::stable_partition(profiles.begin(), profiles.end(), std::not_fn(is_output));
  if (outputs == profiles.begin()) return {};
  std::vector<fs::path> taken(outputs, profiles.end());
  profiles.erase(outputs, profiles.end());
  return taken;
}

}  // namespace jitfix
