#include "record/timed_maps.h"

#include <algorithm>

#include "io/input.h"
#include "support/extent_map.h"
#include "support/text.h"

namespace jitfix::record {
namespace {

using MapSize = ProcessEvents::MapSize;

struct TimedLine {
  std::string text;  ///< As a range file has it.
  Extent code;
  Extent times;          ///< It was written at one of these.
  ProcessId writer = 0;  ///< Known only with the exact time.
  /// From when the code is taken to have been there.
  Nanoseconds earliest = 0;
};

/// A line that is no entry stays as it is, for the reader of range files to tell of.
TimedLine as_range(std::string_view line) {
  std::string_view name = line;
  const auto start = parse_hex(take_word(name));
  const auto size = parse_hex(take_word(name));
  if (!start || !size) return {std::string(line), {}, {}};
  return {fmt::format("{:#x} {:#x}{}", *start, *start + *size, name), extent_of(*start, *size), {}};
}

/// A line's time is exact if a write ended with just that line. Lines that were written together
/// may have waited in a buffer since the write before.
void set_times(TimedLine& line, const std::vector<MapSize>& sizes, std::uint64_t begin,
               std::uint64_t end) {
  const auto begun = std::ranges::upper_bound(sizes, begin, {}, &MapSize::bytes);
  const auto whole = std::ranges::lower_bound(sizes, end, {}, &MapSize::bytes);
  line.times = {begun == sizes.begin() ? 0 : std::prev(begun)->time,
                whole == sizes.end() ? kForever : whole->time};
  if (begun != sizes.begin() && whole != sizes.end() && whole->bytes == end && whole->writer != 0 &&
      std::prev(whole)->bytes >= begin) {
    line.times.first = whole->time;
    line.writer = whole->writer;
  }
}

std::vector<TimedLine> read_map(const fs::path& path, const ProcessEvents& events) {
  std::vector<TimedLine> lines;
  if (events.map_sizes.empty() || !fs::exists(path)) return lines;
  Input input(path);
  const std::string text(input.read_all());
  ExtentMap<bool> occupied;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = std::min(text.find('\n', begin), text.size() - 1) + 1;
    TimedLine& line =
        lines.emplace_back(as_range(std::string_view(text).substr(begin, end - begin)));
    set_times(line, events.map_sizes, begin, end);
    // Some runtimes write their map only at exit. So code counts as present from the program's
    // start, unless it overlaps earlier code.
    const bool is_first = line.code.empty() || !occupied.find(line.code);
    line.earliest = is_first ? events.start_before(line.times.first) : line.times.first;
    if (!line.code.empty()) occupied.set(line.code, true);
  }
  return lines;
}

class TimedMaps {
 public:
  TimedMaps(const fs::path& raw, const Events& events) : events_(events) {
    for (const auto& [process, own] : events) {
      for (TimedLine& line : read_map(raw / fmt::format("perf-{}.map", process), own)) {
        if (line.writer != 0 && line.writer != process) {
          // A child has written to its parent's map, and the two may or may not share the code.
          written_[line.writer].push_back(line);
          line.times.last = kForever;
        }
        written_[process].push_back(std::move(line));
      }
    }
  }

  /// What `process` has inherited, and then what it has listed from `since` on.
  std::vector<TimedLine> lines_of(ProcessId process, Nanoseconds since) const {
    std::vector<TimedLine> lines;
    for (Nanoseconds until = kForever; events_.contains(process);) {
      const ProcessEvents& own = events_.at(process);
      const std::vector<TimedLine> part = written_between(process, since, until);
      lines.insert(lines.begin(), part.begin(), part.end());
      if (own.parent == 0 || own.forked_at >= until || own.start_before(until) != own.forked_at) {
        break;
      }
      until = own.forked_at;
      process = own.parent;
      since = events_.contains(process) ? events_.at(process).start_before(until) : 0;
    }
    return lines;
  }

 private:
  std::vector<TimedLine> written_between(ProcessId process, Nanoseconds since,
                                         Nanoseconds until) const {
    std::vector<TimedLine> lines;
    if (!written_.contains(process)) return lines;
    for (const TimedLine& line : written_.at(process)) {
      if (!line.times.overlaps({since, until})) continue;
      lines.push_back(line);
      if (line.times.last > until) lines.back().times.last = kForever;
    }
    return lines;
  }

  const Events& events_;
  std::map<ProcessId, std::vector<TimedLine>> written_;
};

}  // namespace

void add_times_to_maps(const fs::path& raw, const Events& events, bool only_last_program) {
  const TimedMaps maps(raw, events);
  for (const auto& [process, own] : events) {
    const fs::path path = raw / fmt::format("jit-{}.ranges", process);
    std::string text;
    for (const TimedLine& line : maps.lines_of(process, only_last_program ? own.last_exec() : 0)) {
      text += fmt::format("#+t {}\n", line.earliest);
      if (line.times.last != line.earliest) text += fmt::format("#+b {}\n", line.times.last);
      text += line.text;
    }
    if (!text.empty() && !fs::exists(path)) File::create(path, path).write(text);
  }
}

}  // namespace jitfix::record
