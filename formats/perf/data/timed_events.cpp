#include "perf/data/timed_events.h"

#include "perf/data/time_order.h"
#include "perf/perf.h"

namespace jitfix::perf {
namespace {

/// The user frames of the thread's earlier samples with that cookie.
struct DeferredEvent {
  Anchor anchor;
  std::uint32_t thread = 0;
  std::uint64_t cookie = 0;
  std::vector<Address> frames = {};
};

class TimedReader {
 public:
  TimedReader(bool has_rounds, const SymbolMap& symbols,
              const std::function<void(const TimedEvent&)>& visit)
      : symbols_(symbols), visit_(visit), order_(has_rounds, [this](const Held& held) {
          std::visit([this](const auto& one) { deliver(one); }, held);
        }) {}

  std::uint64_t read(Container& recording) {
    std::uint64_t bytes = 0;
    recording.read([&](const Record& record) {
      add(record, recording.events());
      bytes += record.bytes.size();
      ++records_;
    });
    order_.finish();
    // Their frames never came, and there is no record left to put a mapping before.
    for (auto& [thread, sample] : waiting_) {
      sample.frames.clear();
      visit_(sample);
    }
    return bytes;
  }

 private:
  using Held = std::variant<TimedEvent, DeferredEvent>;

  void add(const Record& record, const EventTable& events) {
    if (record.type == Record::kSample) return add_sample(events.read_sample(record));
    if (record.type == Record::kFinishedRound) return order_.finish_round();
    if (record.type == Record::kDeferredFrames) {
      return add_deferred(record, events.stamp_of(record));
    }
    if (record.type == Record::kMmap || record.type == Record::kMmap2) {
      const auto [process, extent, is_executable, object] = read_mmap(record);
      if (extent.empty()) return;
      order_.add(events.time_of(record),
                 MemoryEvent{process, extent, is_executable, std::string(object)});
    } else if (const auto task = read_task(record)) {
      order_.add(events.time_of(record), TaskEvent{record.type, *task});
    }
  }

  void add_sample(const Sample& sample) {
    const Stamp& stamp = sample.stamp;
    SampleEvent event{.anchor = {records_, stamp.sample_type},
                      .process = stamp.process,
                      .thread = stamp.thread,
                      .when = when_of(stamp.time),
                      .frames = sample.user_frames(),
                      .is_unwound = !sample.stack.empty(),
                      .is_in_kernel = !sample.user_instruction,
                      .period = sample.period,
                      .unit = sample.unit,
                      .cookie = sample.cookie};
    const auto add_if_near = [&, span = symbols_.span()](std::uint64_t word) {
      if (span.contains(word) && symbols_.covers(word)) event.words.push_back(word);
    };
    // perf unwinds when it reads, so any word may turn out to be a return address.
    if (event.is_unwound) for_each_word(sample.registers, add_if_near);
    for_each_word(sample.stack, add_if_near);
    for_each_word(sample.branches, add_if_near);
    order_.add(stamp.sample_type != 0 ? stamp.time.value_or(0) : 0, std::move(event));
  }

  void add_deferred(const Record& record, const Stamp& stamp) {
    ByteReader body = record.body();
    DeferredEvent event{{records_, stamp.sample_type}, stamp.thread, body.u64()};
    for (std::uint64_t count = body.u64(); count > 0; --count) event.frames.push_back(body.u64());
    order_.add(stamp.time.value_or(0), std::move(event));
  }

  void deliver(const TimedEvent& event) {
    const auto* sample = std::get_if<SampleEvent>(&event);
    if (sample == nullptr || !sample->cookie) return visit_(event);
    waiting_.emplace(sample->thread, *sample);
  }

  void deliver(const DeferredEvent& event) {
    for (auto [entry, end] = waiting_.equal_range(event.thread); entry != end;
         entry = waiting_.erase(entry)) {
      SampleEvent& sample = entry->second;
      sample.anchor = event.anchor;
      if (sample.cookie == event.cookie) {
        sample.frames.insert(sample.frames.end(), event.frames.begin(), event.frames.end());
        if (sample.frames.size() > 1 && !sample.is_in_kernel &&
            sample.frames[0] == sample.frames[1]) {
          sample.frames.erase(sample.frames.begin());
        }
      }
      visit_(sample);
    }
  }

  const SymbolMap& symbols_;
  const std::function<void(const TimedEvent&)>& visit_;
  TimeOrder<Held> order_;
  std::multimap<std::uint32_t, SampleEvent> waiting_;  ///< By thread.
  std::uint64_t records_ = 0;
};

}  // namespace

std::uint64_t read_in_time_order(Container& recording, bool has_rounds, const SymbolMap& symbols,
                                 const std::function<void(const TimedEvent&)>& visit) {
  return TimedReader(has_rounds, symbols, visit).read(recording);
}

}  // namespace jitfix::perf
