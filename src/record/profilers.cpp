#include "record/profilers.h"

#include <glob.h>

#include <array>
#include <cstdlib>
#include <set>
#include <utility>

#include "support/re2.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

constexpr std::array kProfilers = {
    Profiler{
        .name = "callgrind",
        .package = "valgrind",
        .default_output = "recorded.callgrind.out",
        .prefix =
            "valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes --combine-dumps=yes "
            "--trace-children=yes --vgdb=no --callgrind-out-file={raw}/callgrind.out.%p",
        .files = R"(callgrind\.out\.(\d+))",
        .has_parts = true,
        .converts_to = "cachegrind"},
    Profiler{.name = "perf",
             .package = "linux-perf",
             .default_output = "recorded.perf.data",
             .prefix = "perf record -q -N --no-bpf-event -k mono -g -o {raw}/perf.data --",
             .files = R"(perf\.data())"},
    Profiler{.name = "cpu",
             .package = "libgoogle-perftools4",
             .default_output = "recorded.cpu.prof",
             .prefix = "",
             .library = "libprofiler.so.0",
             .variable = "CPUPROFILE",
             .files = R"(cpu(?:_(\d+))?)",
             .converts_to = "pprof"},
    Profiler{.name = "heap",
             .package = "libgoogle-perftools4",
             .default_output = "recorded.heap",
             .prefix = "",
             .library = "libtcmalloc.so.4",
             .variable = "HEAPPROFILE",
             .files = R"(heap(?:_(\d+))?\.\d+\.heap)",
             .converts_to = "pprof"},
};

bool has_library(std::string_view name) {
  const char* variable = std::getenv("LD_LIBRARY_PATH");
  const std::string all = fmt::format("/usr/lib/*-linux-*:/usr/lib64:/usr/lib:/usr/local/lib:{}",
                                      variable != nullptr ? variable : "");
  for (std::string_view folders = all; !folders.empty();) {
    glob_t found{};
    const bool is_there =
        ::glob((fs::path(take_until(folders, ':')) / name).c_str(), 0, nullptr, &found) == 0;
    ::globfree(&found);
    if (is_there) return true;
  }
  return false;
}

}  // namespace

std::span<const Profiler> all_profilers() { return kProfilers; }

Command under(const Profiler& profiler, Command command, const fs::path& raw) {
  std::vector<std::string> prefix = split_words(profiler.prefix);
  if (prefix.empty() ? !has_library(profiler.library) : !find_program(prefix.front())) {
    throw Error("{} is not installed; on Debian and Ubuntu, its package is {}",
                prefix.empty() ? profiler.library : prefix.front(), profiler.package);
  }
  // Valgrind expands what follows a percent sign.
  const std::string folder =
      profiler.has_parts ? replace_all(raw.native(), "%", "%%") : raw.string();
  for (std::string& word : prefix) word = replace_all(word, "{raw}", folder);
  command.words.insert(command.words.begin(), prefix.begin(), prefix.end());
  if (!prefix.empty()) return command;
  command.add_to_variable("LD_PRELOAD", std::string(profiler.library), ":");
  command.environment[std::string(profiler.variable)] = raw / profiler.name;
  return command;
}

std::map<ProcessId, fs::path> collect_profiles(const Profiler& profiler, const fs::path& raw,
                                               ProcessId first_process) {
  std::map<ProcessId, fs::path> profiles;
  const RE2 pattern(piece_of(profiler.files));
  for (fs::path path : std::set<fs::path>(fs::directory_iterator(raw), {})) {
    std::string digits;
    if (!matches_whole(path.filename().native(), pattern, &digits) || fs::is_empty(path)) continue;
    if (digits.empty() && !profiler.library.empty()) {
      const fs::path renamed = raw / path.filename().string().insert(
                                         profiler.name.size(), fmt::format("_{}", first_process));
      fs::rename(std::exchange(path, renamed), renamed);
    }
    profiles[parse_process_id(digits).value_or(first_process)] = path;
  }
  return profiles;
}

}  // namespace jitfix::record
