#include "perf/script_recording.h"

#include "io/line_reader.h"
#include "perf/perf.h"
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
    recording_.shows_forks = shows_maps_ || !recording_.starts.empty();
    return std::move(recording_);
  }

 private:
  void read_header(std::string_view line) {
    header_ = parse_header(line);
    // perf makes up events at time 0 for what was there before it started.
    if (header_.time == 0U) header_.time.reset();
    const When when = when_of(header_.time);
    if (when.is_known()) recording_.sample_times.include(when.times.first);
    if (const auto event = parse_task_event(line)) add_start(event->first, event->second, when);
    if (contains(line, "PERF_RECORD_")) return;
    if (header_.process) recording_.processes.insert(*header_.process);
    if (header_.thread && threads_.size() < 2) threads_.insert(*header_.thread);
    if (header_.thread && main_threads_.contains(*header_.thread)) {
      recording_.processes.insert(*header_.thread);
    }
  }

  void add_start(ProcessId id, const Recording::Start& start, const When& when) {
    if (start.kind != Recording::Start::Kind::kThread) main_threads_.insert(id);
    if (start.kind == Recording::Start::Kind::kExec) {
      recording_.add_exec(id, when.is_known() ? when.times.first : 0);
    } else if (when.is_known()) {
      recording_.starts[id].push_back({start.kind, when.times, start.parent});
    } else if (start.kind == Recording::Start::Kind::kFork) {
      recording_.earlier_parents[id] = start.parent;
    }
  }

  /// Memory that a child has inherited keeps the name of its parent's map.
  void read_map_of(ProcessId process) {
    shows_maps_ = true;
    recording_.processes.insert(process);
    const auto id = header_.process ? header_.process : header_.thread;
    if (!id || id == process) return;
    const Extent times{0, when_of(header_.time).times.last};
    std::vector<Recording::Start>& starts = recording_.starts[*id];
    if (starts.empty()) starts.push_back({Recording::Start::Kind::kFork, times, process});
    if (starts.front().times.first == 0) starts.front().times.narrow_to(times);
  }

  Recording recording_;
  SampleHeader header_;
  bool shows_maps_ = false;
  std::set<ProcessId> threads_;
  std::set<ProcessId> main_threads_;  ///< The ids that an event shows to be processes.
};

void for_each_printed_frame(Input& input, const Recording::FrameVisitor& visit) {
  input.rewind();
  SampleHeader header;
  bool is_caller = false;
  for (LineReader lines(input); lines.next();) {
    const std::string_view line = undecorated(lines.text());
    if (is_sample_header(line)) header = parse_header(line);
    if (is_sample_header(line)) is_caller = false;
    if (const auto frame = parse_unnamed_frame(line)) {
      Query query = query_of(header, *frame);
      query.is_return_address = is_caller;
      visit(query);
    }
    is_caller = is_caller || is_frame_line(line);
  }
}

}  // namespace

Recording recording_in_script(Input& input) {
  RecordingReader reader;
  for (LineReader lines(input); lines.next();) reader.read(undecorated(lines.text()));
  Recording recording = reader.finish();
  recording.for_each_frame = std::bind_front(for_each_printed_frame, std::ref(input));
  return recording;
}

}  // namespace jitfix::perf
