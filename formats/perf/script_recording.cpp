#include "perf/script_recording.h"

#include "io/line_reader.h"
#include "perf/script_line.h"
#include "support/log_line.h"
#include "support/text.h"

namespace jitfix::perf {
namespace {

class RecordingReader {
 public:
  void read(std::string_view line) {
    if (take_prefix(line, "# clockid:")) {
      const bool is_monotonic = take_word(line) == "monotonic";
      recording_.clock = is_monotonic ? Recording::Clock::kMonotonic : Recording::Clock::kOther;
    }
    if (is_sample_header(line)) read_header(line);
    const std::size_t map = line.rfind("/perf-");
    if (map == std::string_view::npos || line.starts_with('#')) return;
    std::string_view object = line.substr(map);
    if (const auto process = process_of_object(take_until(object, ')'))) read_map_of(*process);
  }

  Recording finish() {
    if (recording_.processes.empty() && threads_.size() == 1) recording_.processes = threads_;
    recording_.shows_forks = shows_maps_ || !recording_.forks.empty();
    return std::move(recording_);
  }

 private:
  void read_header(std::string_view line) {
    header_ = parse_header(line);
    // perf makes up events at time 0 for what was there before it started.
    if (header_.time == 0U) header_.time.reset();
    if (header_.time) recording_.sample_times.include(*header_.time);
    if (header_.process) recording_.processes.insert(*header_.process);
    if (header_.thread && threads_.size() < 2) threads_.insert(*header_.thread);
    if (const auto fork = parse_fork_event(line); fork && header_.time) {
      recording_.forks[fork->second] = {fork->first, {*header_.time, *header_.time}};
      recording_.processes.insert({fork->first, fork->second});
    }
  }

  /// Memory that a child has inherited keeps the name of its parent's map.
  void read_map_of(ProcessId process) {
    shows_maps_ = true;
    recording_.processes.insert(process);
    const auto id = header_.process ? header_.process : header_.thread;
    if (id && id != process) {
      recording_.forks.try_emplace(*id,
                                   Recording::Fork{process, {0, header_.time.value_or(kForever)}});
    }
  }

  Recording recording_;
  SampleHeader header_;
  bool shows_maps_ = false;
  std::set<ProcessId> threads_;
};

}  // namespace

Recording recording_in_script(Input& input) {
  RecordingReader reader;
  for (LineReader lines(input); lines.next();) reader.read(undecorated(lines.text()));
  return reader.finish();
}

}  // namespace jitfix::perf
