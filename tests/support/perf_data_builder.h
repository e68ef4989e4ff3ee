#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/sandbox.h"

namespace jitfix::test {

/// Writes a perf.data as perf's file format describes it, with one event, `cpu-clock`.
class PerfDataBuilder {
 public:
  /// Above the highest id that Linux gives. perf would look for files in a real process's
  /// namespace.
  static constexpr std::uint32_t kProcess = 5'000'000;

  struct Task {
    std::uint32_t process = kProcess;
    std::uint32_t thread = process;
  };

  explicit PerfDataBuilder(bool is_monotonic = true) : is_monotonic_(is_monotonic) {}

  PerfDataBuilder& mmap(Task task, std::uint64_t time, std::uint64_t start, std::uint64_t size,
                        const std::string& object = "//anon");
  PerfDataBuilder& fork(Task child, std::uint32_t parent, std::uint64_t time);
  PerfDataBuilder& exec(std::uint32_t process, std::uint64_t time);
  PerfDataBuilder& exit(Task task, std::uint64_t time);
  /// `frames` are innermost first.
  PerfDataBuilder& sample(Task task, std::uint64_t time, const std::vector<std::uint64_t>& frames);
  /// A sample whose user frames come in a record of their own, a nanosecond later.
  PerfDataBuilder& deferred_sample(Task task, std::uint64_t time,
                                   const std::vector<std::uint64_t>& frames);
  PerfDataBuilder& record(std::uint32_t type, std::uint16_t misc, const std::string& body);

  std::string bytes() const;

 private:
  bool is_monotonic_;
  std::string records_;
};

}  // namespace jitfix::test
