#include "support/perf_data_builder.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include <ctime>

namespace jitfix::test {
namespace {

using Task = PerfDataBuilder::Task;

std::string words(const std::vector<std::uint64_t>& values) {
  std::string bytes;
  for (const std::uint64_t value : values) put(bytes, value, 8);
  return bytes;
}

std::uint64_t pair_of(std::uint64_t first, std::uint64_t second) { return second << 32 | first; }

std::string stamp(Task task, std::uint64_t time) {
  return words({pair_of(task.process, task.thread), time});
}

std::string padded(std::string text) {
  text.resize(text.size() / 8 * 8 + 8);
  return text;
}

std::string task_body(Task task, std::uint32_t parent, std::uint64_t time) {
  return words({pair_of(task.process, parent), pair_of(task.thread, parent), time}) +
         stamp(task, time);
}

}  // namespace

PerfDataBuilder& PerfDataBuilder::mmap(Task task, std::uint64_t time, std::uint64_t start,
                                       std::uint64_t size, const std::string& object) {
  return record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
                words({pair_of(task.process, task.thread), start, size, 0, 0, 1, 0,
                       pair_of(PROT_READ | PROT_EXEC, MAP_PRIVATE)}) +
                    padded(object) + stamp(task, time));
}

PerfDataBuilder& PerfDataBuilder::fork(Task child, std::uint32_t parent, std::uint64_t time) {
  return record(PERF_RECORD_FORK, 0, task_body(child, parent, time));
}

PerfDataBuilder& PerfDataBuilder::exec(std::uint32_t process, std::uint64_t time) {
  return record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
                words({pair_of(process, process)}) + padded("vm") + stamp({process}, time));
}

PerfDataBuilder& PerfDataBuilder::exit(Task task, std::uint64_t time) {
  return record(PERF_RECORD_EXIT, 0, task_body(task, 1, time));
}

PerfDataBuilder& PerfDataBuilder::sample(Task task, std::uint64_t time,
                                         const std::vector<std::uint64_t>& frames) {
  constexpr std::uint64_t kPeriod = 1;
  return record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                words({frames.front()}) + stamp(task, time) +
                    words({kPeriod, frames.size() + 1, PERF_CONTEXT_USER}) + words(frames));
}

PerfDataBuilder& PerfDataBuilder::deferred_sample(Task task, std::uint64_t time,
                                                  const std::vector<std::uint64_t>& frames) {
  constexpr std::uint64_t kDeferredContext = std::uint64_t{0} - 640;
  constexpr std::uint32_t kDeferredFrames = 22;
  const std::uint64_t cookie = time;
  record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
         words({frames.front()}) + stamp(task, time) + words({1, 2, kDeferredContext, cookie}));
  return record(kDeferredFrames, PERF_RECORD_MISC_USER,
                words({cookie, frames.size()}) + words(frames) + stamp(task, time + 1));
}

PerfDataBuilder& PerfDataBuilder::record(std::uint32_t type, std::uint16_t misc,
                                         const std::string& body) {
  put(records_, type, 4);
  put(records_, misc, 2);
  put(records_, 8 + body.size(), 2);
  records_ += body;
  return *this;
}

std::string PerfDataBuilder::bytes() const {
  constexpr std::uint64_t kHeaderBytes = 104;
  perf_event_attr event{};
  event.type = PERF_TYPE_SOFTWARE;
  event.size = PERF_ATTR_SIZE_VER5;
  event.sample_period = 1;
  event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
                      PERF_SAMPLE_CALLCHAIN;
  event.sample_id_all = 1;
  if (is_monotonic_) event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  const std::string attribute =
      std::string(reinterpret_cast<const char*>(&event), event.size) + words({0, 0});
  return "PERFILE2" +
         words({kHeaderBytes, attribute.size(), kHeaderBytes, attribute.size(),
                kHeaderBytes + attribute.size(), records_.size(), 0, 0, 0, 0, 0, 0}) +
         attribute + records_;
}

}  // namespace jitfix::test
