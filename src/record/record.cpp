#include "record/record.h"

#include "formats.h"
#include "record/advice.h"
#include "record/attach.h"
#include "record/perf_recorder.h"
#include "record/requests.h"
#include "record/symbol_files.h"
#include "record/timed_maps.h"

namespace jitfix::record {
namespace {

Finished run_under_profiler(const RecordPlan& plan, Diagnostics& diagnostics) {
  std::optional<PerfRecorder> perf;
  const Finished finished = run(plan.switched.command, [&](ProcessId process) {
    if (!plan.perf.empty()) perf.emplace(plan.perf, process);
  });
  if (perf) perf->stop(diagnostics);
  return finished;
}

void gather_symbols(const RecordPlan& plan, const Events& events, fs::file_time_type start,
                    Diagnostics& diagnostics) {
  const bool only_last_program = plan.profiler->kind != Profiler::Kind::kPerf;
  collect_symbol_files(plan.raw(), events, start);
  if (only_last_program) set_aside_earlier_programs(plan.raw(), events);
  add_times_to_maps(plan.raw(), events, only_last_program);
  for (const Runtime& runtime : all_runtimes()) {
    if (!runtime.log_pattern.empty()) {
      convert_logs(plan.raw(), runtime, events, only_last_program, diagnostics);
    }
  }
}

/// The processes that lack a profile but should have one: all that ran a JIT, or else the first.
std::set<ProcessId> without_profile(const RecordPlan& plan, const Remains& remains) {
  std::set<ProcessId> processes;
  if (plan.profiler->kind == Profiler::Kind::kPerf) return processes;
  if (remains.profiles.empty()) processes.insert(remains.first_process);
  for (const auto& [process, own] : remains.events) {
    const bool had_jit = !own.symbol_files.empty() && remains.with_symbols.contains(process);
    if (had_jit && !remains.profiles.contains(process)) processes.insert(process);
  }
  return processes;
}

/// perf sees the processes that the preloaded library does not get into.
void add_unseen_processes(const fs::path& path, Events& events) try {
  Profile profile(path);
  const Recording recording = format_named("perf-data").survey(profile, {{}}).recording;
  for (const ProcessId process : recording.processes) events.try_emplace(process);
  for (const auto& [process, dump] : recording.dumps) events.try_emplace(process);
} catch (const Error&) {
  // The rewrite will tell of it.
}

Remains record_command(const RecordPlan& plan, Recorded& recorded) {
  const fs::path events = plan.raw() / kEventsFile;
  File::create(events, plan.raw());
  const fs::file_time_type start = fs::last_write_time(events);
  const Finished finished = run_under_profiler(plan, recorded.diagnostics);
  recorded.status = finished.status;

  Remains remains{finished.process,
                  read_events(events),
                  collect_profiles(*plan.profiler, plan.raw(), finished.process),
                  {}};
  fs::remove(events);
  for (const auto& [process, profile] : remains.profiles) {
    remains.events.try_emplace(process);
    if (!plan.perf.empty()) add_unseen_processes(profile, remains.events);
  }
  gather_symbols(plan, remains.events, start, recorded.diagnostics);
  remains.with_symbols = processes_with_symbols(plan.raw());
  for (const ProcessId process : remains.with_symbols) remains.events.try_emplace(process);
  // Such a profile is still being written.
  std::erase_if(remains.profiles, [](const auto& one) { return is_running(one.first); });
  explain_losses(plan, remains.events, finished, without_profile(plan, remains),
                 recorded.diagnostics);
  return remains;
}

}  // namespace

Recorded record(const RecordPlan& plan, const Request& request) {
  if (::mkdir(plan.raw().c_str(), ACCESSPERMS) != 0) {
    throw system_error(plan.raw().string(), "create");
  }
  Recorded recorded;
  Remains remains;
  if (const auto process = plan.options.process) {
    record_running_process(plan, recorded.diagnostics);
    remains.profiles = collect_profiles(*plan.profiler, plan.raw(), *process);
  } else {
    remains = record_command(plan, recorded);
  }
  if (remains.profiles.empty()) return recorded;
  recorded.diagnostics.note("the raw recording and its symbols are in {}", shown_path(plan.raw()));
  recorded.requests = requests_for(plan, remains, request, recorded.diagnostics);
  return recorded;
}

}  // namespace jitfix::record
