#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace jitfix::test {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

using Costs = std::map<std::string, std::uint64_t>;

struct Workload;

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Result& result);

/// A result with that exit status and that text on standard error.
MATCHER_P2(ExitsWith, status, message, "") {
  return arg.status == status && arg.err.find(message) != std::string::npos;
}
inline auto succeeds() { return ExitsWith(0, ""); }

/// A test with a directory of its own, in which it runs commands.
class Sandbox : public testing::Test {
 public:
  Sandbox();
  ~Sandbox() override;

 protected:
  /// Runs a bash command, with the jitfix under test on the PATH.
  Result sh(const std::string& command) const;
  /// The standard output of a command that has to succeed.
  std::string output_of(const std::string& command) const;
  Result jitfix(const std::string& arguments) const { return sh("jitfix " + arguments); }
  /// What jitfix makes of `profile`, which it has to accept.
  std::string rewrite(std::string_view profile, std::string_view symbols,
                      const std::string& options = "") const;
  /// Rewrites `profile` to `out`, and checks that a second rewrite changes nothing, and that
  /// symbols which match nothing leave `profile` as it is.
  Result rewrite_and_check(const fs::path& profile, const fs::path& symbols,
                           const std::string& options = "") const;
  /// The same for a profile of `workload`. Returns the output.
  std::string rewrite_and_check(const Workload& workload, std::string_view profile) const;

  void write(const fs::path& path, std::string_view content) const;
  /// Decompresses, if need be.
  std::string read(const fs::path& path) const;
  bool exists(const fs::path& path) const { return fs::exists(directory_ / path); }
  fs::path path_of(const fs::path& path) const { return directory_ / path; }
  /// Which of some programs are not on the PATH.
  std::string missing(const std::string& tools) const;

 private:
  fs::path directory_;
};

/// Skips the test if a tool is missing; in CI, fails it.
#define REQUIRE_TOOLS(tools)                                        \
  if (const std::string absent = missing(tools); !absent.empty()) { \
    ASSERT_EQ(std::getenv("CI"), nullptr) << "missing: " << absent; \
    GTEST_SKIP() << "missing: " << absent;                          \
  }

/// The same for perf, which the system must also allow to record.
#define REQUIRE_PERF()                                                                             \
  REQUIRE_TOOLS("perf");                                                                           \
  if (const Result probe = sh("perf record -q -N --no-bpf-event -e cpu-clock:u -o ../probe true"); \
      probe.status != 0) {                                                                         \
    ASSERT_EQ(std::getenv("CI"), nullptr) << "perf may not record here: " << probe;                \
    GTEST_SKIP() << "perf may not record here: " << probe;                                         \
  }

fs::path project_file(const fs::path& path);
inline fs::path testdata(const fs::path& path) { return project_file("testdata" / path); }
/// A path in the larger corpus, which need not be there.
fs::path corpus(const fs::path& path);

/// The recordings of a family: those in testdata, and those of the corpus if it is there.
std::vector<fs::path> recordings(const std::string& family);
std::string recording_name(const testing::TestParamInfo<fs::path>& info);
class RecordingTest : public Sandbox, public testing::WithParamInterface<fs::path> {};

/// The files in `directory` whose names match a shell pattern.
std::vector<fs::path> files_in(const fs::path& directory, const std::string& pattern);
std::string quote(const fs::path& path);
std::vector<std::string> split(std::string_view text, char separator = '\n');
/// One numeric column of a table whose first column is a name; rows with 0 are left out.
Costs read_table(std::string_view text, std::size_t column = 1);
std::uint64_t total(const Costs& costs);

/// Appends a number of `size` bytes.
void put(std::string& bytes, std::uint64_t value, std::size_t size, bool big_endian = false);
std::uint64_t get(std::string_view bytes, std::size_t offset, std::size_t size);

}  // namespace jitfix::test
