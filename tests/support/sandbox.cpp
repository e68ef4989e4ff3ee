#include "support/sandbox.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/text.h"
#include "support/workload.h"

namespace jitfix::test {
namespace {

std::string slurp(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "status " << result.status << ", stderr:\n" << result.err;
}

Sandbox::Sandbox() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "jitfix-test-XXXXXX";
  directory_ = fs::path(::mkdtemp(pattern.data())) / "work";
  fs::create_directories(directory_);
  fs::create_directories(directory_.parent_path() / "tmp");
}

Sandbox::~Sandbox() { fs::remove_all(directory_.parent_path()); }

Result Sandbox::sh(const std::string& command) const {
  const fs::path outside = directory_.parent_path();
  const std::string script = fmt::format(
      "cd {} && export PATH={}:\"$PATH\" TMPDIR={} ASAN_OPTIONS=exitcode=99 "
      "TSAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 && exec bash -o pipefail -c {} "
      "</dev/null >../out 2>../err",
      quote(directory_), quote(fs::path(JITFIX_PROGRAM).parent_path()), quote(outside / "tmp"),
      quote(command));
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), slurp(outside / "out"),
          slurp(outside / "err")};
}

std::string Sandbox::output_of(const std::string& command) const {
  const Result result = sh(command);
  EXPECT_THAT(result, succeeds()) << command;
  return result.out;
}

std::string Sandbox::rewrite(std::string_view profile, std::string_view symbols,
                             const std::string& options) const {
  write("profile", profile);
  write("symbols", symbols);
  return output_of("jitfix profile -s symbols -o - " + options);
}

Result Sandbox::rewrite_and_check(const fs::path& profile, const fs::path& symbols,
                                  const std::string& options) const {
  const auto run = [&](const fs::path& from, const fs::path& with, const char* to) {
    Result result = jitfix(fmt::format("{} -s {} -o {} {}", quote(from), quote(with), to, options));
    EXPECT_THAT(result, succeeds());
    return result;
  };
  Result result = run(profile, symbols, "out");
  const Result again = run("out", symbols, "again");
  EXPECT_THAT(again.err, Not(HasSubstr("warning: no symbol matched"))) << "not known for an output";
  EXPECT_TRUE(read("again") == read("out")) << "a second rewrite changed something";
  write("unrelated.ranges", "0x7777777700000 0x7777777700010 unrelated\n");
  run(profile, "unrelated.ranges", "untouched");
  EXPECT_TRUE(read("untouched") == read(profile)) << "unrelated symbols changed something";
  return result;
}

std::string Sandbox::rewrite_and_check(const Workload& workload, std::string_view profile) const {
  write("profile", profile);
  write("symbols", workload.range_file());
  rewrite_and_check("profile", "symbols", workload.options());
  return read("out");
}

void Sandbox::write(const fs::path& path, std::string_view content) const {
  fs::create_directories(path_of(path).parent_path());
  std::ofstream(path_of(path), std::ios::binary) << content;
}

std::string Sandbox::read(const fs::path& path) const {
  EXPECT_TRUE(exists(path)) << path;
  const std::string content = slurp(path_of(path));
  return content.starts_with("\x1f\x8b") ? output_of("gzip -dc <" + quote(path)) : content;
}

std::string Sandbox::missing(const std::string& tools) const {
  return sh("for tool in " + tools + "; do type -P $tool >/dev/null || echo $tool; done").out;
}

fs::path project_file(const fs::path& path) {
  return fs::path(JITFIX_TESTDATA).parent_path() / path;
}

fs::path corpus(const fs::path& path) { return project_file("../shared/corpus") / path; }

std::vector<fs::path> recordings(const std::string& family) {
  std::vector<fs::path> found = files_in(testdata(family), "*");
  for (const fs::path& recording : files_in(corpus(family), "*")) {
    if (!fs::exists(testdata(family) / recording.filename())) found.push_back(recording);
  }
  std::erase_if(found, [](const fs::path& path) { return !fs::is_directory(path); });
  return found;
}

std::string recording_name(const testing::TestParamInfo<fs::path>& info) {
  std::string name = info.param.filename();
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return name;
}

std::vector<fs::path> files_in(const fs::path& directory, const std::string& pattern) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(directory, absent)) {
    if (::fnmatch(pattern.c_str(), entry.path().filename().c_str(), FNM_EXTMATCH) == 0) {
      files.push_back(entry.path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string quote(const fs::path& path) {
  return "'" + replace_all(path.native(), "'", "'\\''") + "'";
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) parts.emplace_back(take_until(text, separator));
  return parts;
}

Costs read_table(std::string_view text, std::size_t column) {
  Costs costs;
  for (const std::string& line : split(text)) {
    const std::vector<std::string> cells = split(line, '\t');
    if (cells.at(column) != "0") costs[cells.front()] += std::stoull(cells[column]);
  }
  return costs;
}

std::uint64_t total(const Costs& costs) {
  std::uint64_t sum = 0;
  for (const auto& [name, cost] : costs) sum += cost;
  return sum;
}

void put(std::string& bytes, std::uint64_t value, std::size_t size, bool big_endian) {
  for (std::size_t n = 0; n < size; ++n) {
    bytes += static_cast<char>(value >> (8 * (big_endian ? size - 1 - n : n)));
  }
}

std::uint64_t get(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  for (std::size_t n = size; n-- > 0;) {
    value = value << 8 | static_cast<unsigned char>(bytes.at(offset + n));
  }
  return value;
}

}  // namespace jitfix::test
