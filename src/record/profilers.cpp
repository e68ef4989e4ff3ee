#include "record/profilers.h"

#include <glob.h>

#include <array>
#include <cstdlib>
#include <set>

#include "support/re2.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

using Kind = Profiler::Kind;

constexpr std::array kProfilers = {
    Profiler{
        .name = "callgrind",
        .title = "Callgrind",
        .kind = Kind::kValgrind,
        .package = "valgrind",
        .default_output = "recorded.callgrind.out",
        .command =
            "valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes --combine-dumps=yes "
            "--trace-children=yes --vgdb=no --callgrind-out-file={raw}/callgrind.out.%p",
        .output_options = "--(callgrind-out-file|tool)=.*|--combine-dumps=no",
        .files = R"(callgrind\.out\.(\d+))",
        .converts_to = "cachegrind",
        .can_run_sanitizers = false},
    Profiler{.name = "perf",
             .title = "perf",
             .kind = Kind::kPerf,
             .package = "linux-perf",
             .default_output = "recorded.perf.data",
             .command = "perf record -N --no-bpf-event -k mono -g -o {raw}/perf.data",
             .output_options = "-o.*|--(output|switch-output|timestamp-filename).*",
             .files = R"(perf\.data())"},
    Profiler{.name = "cpu",
             .title = "gperftools' CPU profiler",
             .kind = Kind::kLibrary,
             .package = "libgoogle-perftools4",
             .default_output = "recorded.cpu.prof",
             .command = "libprofiler.so.0",
             .output_options = "CPUPROFILE=.*",
             .files = R"(cpu_(\d+))",
             .converts_to = "pprof"},
    Profiler{.name = "heap",
             .title = "gperftools' heap profiler",
             .kind = Kind::kLibrary,
             .package = "libgoogle-perftools4",
             .default_output = "recorded.heap",
             .command = "libtcmalloc.so.4",
             .output_options = "HEAPPROFILE=.*",
             .files = R"(heap_(\d+)\.\d+\.heap)",
             .converts_to = "pprof",
             .can_run_sanitizers = false},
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

void check_installed(const Profiler& profiler) {
  const std::string name = split_words(profiler.command).front();
  if (profiler.kind == Kind::kLibrary ? has_library(name) : find_program(name).has_value()) return;
  throw Error("{} is not installed; on Debian and Ubuntu, its package is {}", name,
              profiler.package);
}

std::vector<std::string> words_of(const Profiler& profiler, const fs::path& raw,
                                  const std::vector<std::string>& options) {
  // Valgrind expands what follows a percent sign.
  const std::string folder =
      profiler.kind == Kind::kValgrind ? replace_all(raw.native(), "%", "%%") : raw.string();
  std::vector<std::string> words = split_words(profiler.command);
  for (std::string& word : words) word = replace_all(word, "{raw}", folder);
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

std::map<ProcessId, fs::path> collect_profiles(const Profiler& profiler, const fs::path& raw,
                                               ProcessId first_process) {
  std::map<ProcessId, fs::path> profiles;
  const RE2 pattern(piece_of(profiler.files));
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(raw), {})) {
    std::string digits;
    if (!matches_whole(path.filename().native(), pattern, &digits) || fs::is_empty(path)) continue;
    profiles[parse_process_id(digits).value_or(first_process)] = path;
  }
  return profiles;
}

}  // namespace jitfix::record
