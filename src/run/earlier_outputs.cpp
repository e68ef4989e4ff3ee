#include "run/earlier_outputs.h"

#include <re2/re2.h>

#include <set>

#include "support/pattern.h"

namespace jitfix {
namespace {

/// `jit-HASH.elf` in a session, or else an object that only jitfix writes.
bool bears_a_mark(Profile& profile) {
  if (profile.is_directory()) {
    const RE2 stub(R"(jit-[0-9a-f]{8}\.elf)");
    return std::any_of(
        fs::recursive_directory_iterator(profile.path), {},
        [&](const fs::path& file) { return RE2::FullMatch(file.filename().native(), stub); });
  }
  constexpr std::size_t kLongestMark = 16;
  const auto mark = compile_pattern(R"(\[jit\]|\.[0-9a-f]{8}\.jit[./])");
  Input& input = profile.input();
  if (!input.file().can_rewind()) return false;
  for (input.rewind(); !RE2::PartialMatch(input.window(), *mark);) {
    input.consume(input.window().size() - std::min(input.window().size(), kLongestMark));
    if (!input.fill()) return false;
  }
  return true;
}

}  // namespace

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
  const auto output_name =
      compile_pattern(RE2::QuoteMeta(kOutputPrefix) + R"((.+?)(?:\.[0-9a-f]{8}\.jit(?:\.so)?)?)");
  const auto is_output = [&](const std::string& profile) {
    const fs::path path = resolved(profile);
    std::string original;
    if (!RE2::FullMatch(path.filename().native(), *output_name, &original))
      return path == folder || (path == report_path && is_report(path));
    return given.contains(path.parent_path() / original) || path.parent_path() == folder;
  };
  const auto outputs =
      std::stable_partition(profiles.begin(), profiles.end(), std::not_fn(is_output));
  if (outputs == profiles.begin()) return {};
  std::vector<fs::path> taken(outputs, profiles.end());
  profiles.erase(outputs, profiles.end());
  return taken;
}

bool has_nothing_left(Profile& profile, const Rewritten& rewritten) {
  const Coverage& coverage = rewritten.coverage;
  if (coverage.named_anything() || coverage.anonymous() == 0) return false;
  return resolved(profile.path).filename().native().starts_with(kOutputPrefix) ||
         bears_a_mark(profile);
}

}  // namespace jitfix
