#include "run/job.h"

#include <new>
#include <utility>

#include "formats.h"
#include "io/file_watch.h"
#include "run/debug_file.h"
#include "run/diagnosis.h"
#include "run/earlier_outputs.h"
#include "run/job_symbols.h"
#include "run/tasks.h"
#include "support/text.h"

namespace jitfix {
namespace {

ProfileInfo inspect(Profile& profile, const Format& format, const FormatOptions& options) {
  ProfileInfo info = format.inspect(profile, options);
  if (!profile.is_directory()) profile.input().rewind();
  return info;
}

void add_parent(ProcessId parent, ProfileInfo& info, Profile& profile) {
  info.complete_recording(profile);
  for (const ProcessId process : info.recording.processes) info.recording.forks[process] = {parent};
  info.recording.processes.insert(parent);
}

Rewritten rewrite_until_clock_holds(const ProfileInfo& info, const Job& job) {
  Rewritten rewritten = info.rewrite(job);
  if (job.resolver.revise_clock()) {
    if (!job.profile.is_directory()) job.profile.input().rewind();
    rewritten = info.rewrite(job);
  }
  return rewritten;
}

void warn_of_encoding(const Profile& profile, Diagnostics& diagnostics) {
  if (profile.is_directory()) return;
  if (profile.input().cut_short()) {
    diagnostics.warn("{}: the compressed data is cut off; it is rewritten as far as it goes",
                     profile.name());
  }
  if (profile.input().was_utf16()) {
    diagnostics.note("{}: is UTF-16; the output is UTF-8, which viewers can read", profile.name());
  }
}

/// What was opened is still whole if another file has taken its name, but not ours to replace.
void check_input(FileWatch::Change change, bool in_place, const Profile& profile,
                 Diagnostics& diagnostics) {
  using Change = FileWatch::Change;
  if (change == Change::kOverwritten || (in_place && change != Change::kNone)) {
    throw Error("{}: changed while it was read, so nothing is written; let the profiler finish",
                profile.name());
  }
  if (change == Change::kGrown) {
    diagnostics.warn(
        "{}: grew while it was read, so the output may be partial or mixed; let the profiler "
        "finish",
        profile.name());
  }
}

void rewrite(const RunContext& context, const ProgressCallback& progress, Outcome& outcome) {
  const Request& request = context.request;
  Diagnostics& diagnostics = outcome.diagnostics;
  const FileWatch watch(outcome.task.input);
  Profile profile(outcome.task.input, outcome.task.later_parts);
  if (!profile.is_directory()) profile.input().file().on_progress(progress);
  const Format format = request.format ? format_named(*request.format) : detect_format(profile);
  outcome.format = format.name;
  check_options_apply(profile, format, request.format_options, diagnostics);
  ProfileInfo info = inspect(profile, format, request.format_options);

  if (outcome.task.parent) add_parent(*outcome.task.parent, info, profile);
  const JobSymbols::Need need{profile, info, format.advice, context, diagnostics};
  const auto symbols = info.follows_symbols ? follow_symbols(need) : read_symbols(need);
  outcome.symbol_files = symbols->loaded().files;
  if (!request.in_place) refuse_to_replace(*outcome.symbol_files, outcome.task.output);
  if (const auto& elf = request.format_options.emit_elf) {
    refuse_to_replace(*outcome.symbol_files, *elf);
  }

  Destination destination(context.staging, outcome.task.output,
                          {request.dry_run, request.in_place, &request.inputs, {profile.path}});
  Rewritten rewritten = rewrite_until_clock_holds(
      info, {profile, request.format_options, symbols->resolver(), destination, diagnostics,
             context.batch, std::bind_front(&JobSymbols::refresh, symbols.get())});
  if (const auto& conflict = symbols->resolver().conflict()) throw Error("{}", *conflict);
  symbols->finish(rewritten.coverage);
  outcome.symbol_files = symbols->loaded().files;
  for (const std::string& object :
       request.format_options.load_addresses.bases_besides(rewritten.coverage.objects())) {
    diagnostics.note("--base was not used: no unnamed code lies in {}", excerpt(object));
  }
  warn_of_encoding(profile, diagnostics);
  const Findings findings{rewritten, symbols->loaded(), symbols->resolver(), format.advice};
  const bool is_final = has_nothing_left(profile, format, rewritten);
  if (is_final) {
    diagnostics.note(
        "this is an output of jitfix, and the symbols name nothing more; no gate applies");
  }
  if (info.needs_symbols && !is_final) diagnose(findings, diagnostics);
  outcome.assumption = main_assumption(findings);
  check_input(watch.change(), request.in_place, profile, diagnostics);
  check_strictness(request, outcome);
  destination.publish();

  outcome.side_files = destination.side_files();
  outcome.estimated = rewritten.is_estimate;
  if (!destination.is_stream()) outcome.viewer = rewritten.viewer;
  if (!is_final) outcome.failed_gates = failed_gates(rewritten.coverage, request);
  outcome.coverage = std::move(rewritten.coverage);
}

}  // namespace

std::vector<std::string> failed_gates(const Coverage& coverage, const Request& request) {
  std::vector<std::string> messages;
  if (coverage.percent() < request.min_coverage.value_or(0)) {
    messages.push_back(fmt::format("coverage is {:.1f}%, below --min-coverage {}",
                                   shown_percent(coverage.percent()), *request.min_coverage));
  }
  if (coverage.certain_percent() < request.min_certain.value_or(0)) {
    messages.push_back(
        fmt::format("{:.1f}% of the anonymous cost is certain, below --min-certain {}",
                    shown_percent(coverage.certain_percent()), *request.min_certain));
  }
  return messages;
}

void check_strictness(const Request& request, const Outcome& outcome) {
  if (!request.strict || outcome.diagnostics.warnings().empty()) return;
  throw Error("{}: not written, since --strict makes warnings errors", outcome.task.subject());
}

Outcome run_job(const Task& task, const RunContext& context, const ProgressCallback& progress) {
  Outcome outcome;
  outcome.task = task;
  try {
    check_task(task, context.request, outcome.diagnostics);
    task.input.empty() ? write_debug_file(context, outcome) : rewrite(context, progress, outcome);
  } catch (const std::bad_alloc&) {
    outcome.error = "out of memory";
  } catch (const std::runtime_error& error) {
    outcome.error = error.what();
  }
  // With many profiles, each error must say which one it stopped.
  if (outcome.error && task.input != kStandardStream &&
      !contains(*outcome.error, task.input.native())) {
    outcome.error = fmt::format("{}: {}", task.input.string(), *outcome.error);
  }
  return outcome;
}

}  // namespace jitfix
