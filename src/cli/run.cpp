#include "cli/run.h"

#include <algorithm>
#include <vector>

#include "cli/report.h"
#include "cli/signal_guard.h"
#include "cli/summary.h"
#include "run/fix.h"
#include "run/tasks.h"

namespace jitfix::cli {
namespace {

Listener teller(const Options& options, Terminal& terminal) {
  const auto show_progress = [&](const Task& task, std::uint64_t done, std::uint64_t total) {
    // Progress would get mixed into a profile that goes to the terminal too.
    if (options.quiet || task.output == kStandardStream) return;
    terminal.show_progress(task.input.native(), done, total);
  };
  return {show_progress,
          [&](const Outcome& outcome) { print_outcome(outcome, options, terminal); }};
}

ExitStatus status_of(const std::vector<Outcome>& outcomes) {
  ExitStatus status = ExitStatus::kWritten;
  for (const Outcome& outcome : outcomes) {
    if (outcome.error) return ExitStatus::kFailed;
    if (!outcome.failed_gates.empty()) status = ExitStatus::kLowCoverage;
  }
  return status;
}

ExitStatus run_all(const Options& options, const std::vector<Request>& requests,
                   Terminal& terminal) {
  Staging staging;
  const SignalGuard signal_guard(staging);
  make_output_directory(options.request);
  // The report is opened first, so that a bad path is found before any profile is written.
  std::optional<Destination> report;
  Output* report_output =
      options.report ? &report.emplace(staging, *options.report, Destination::Options{}).open({})
                     : nullptr;

  std::vector<Outcome> outcomes;
  for (const Request& request : requests) {
    std::ranges::move(fix(request, staging, teller(options, terminal)),
                      std::back_inserter(outcomes));
  }
  const ExitStatus status = status_of(outcomes);
  if (report) {
    for (const Outcome& one : outcomes) refuse_to_replace(one.symbol_files, *options.report);
    report_output->write(build_report(outcomes, options, static_cast<int>(status)));
    report->publish();
  }
  return status;
}

/// Returns the command's status if it has failed.
int record_and_fix(const Options& options, Terminal& terminal) {
  const record::RecordPlan plan = record::plan_recording(*options.recording, options.request);
  if (!options.quiet || options.request.dry_run) {
    terminal.say(Terminal::Style::kBold, "running", plan.command.spelled());
  }
  if (options.request.dry_run) return 0;
  make_output_directory(options.request);
  const record::Recorded recorded = record::record(plan, options.request);
  ExitStatus status = ExitStatus::kFailed;
  try {
    if (recorded.requests.empty()) {
      throw Error("the profiler has left no profile in {}", plan.raw.string());
    }
    status = run_all(options, recorded.requests, terminal);
  } catch (const Error& error) {
    terminal.say(Terminal::Style::kError, "error", error.what());
  }
  for (const std::string& note : recorded.diagnostics.notes()) {
    if (!options.quiet) terminal.say(Terminal::Style::kBold, "note", note);
  }
  return recorded.status != 0 ? recorded.status : static_cast<int>(status);
}

}  // namespace

int run(int argc, const char* const* argv) {
  Terminal terminal;
  try {
    const std::optional<Options> options = parse_options(argc, argv);
    if (!options) return 0;
    return options->recording ? record_and_fix(*options, terminal)
                              : static_cast<int>(run_all(*options, {options->request}, terminal));
  } catch (const UsageError& error) {
    terminal.say(Terminal::Style::kError, "error", error.what());
    terminal.print("Usage: jitfix [options] PROFILE...   ('jitfix --help' says more)\n");
    return static_cast<int>(ExitStatus::kWrongUsage);
  } catch (const std::exception& error) {
    terminal.say(Terminal::Style::kError, "error", error.what());
    return static_cast<int>(ExitStatus::kFailed);
  }
}

}  // namespace jitfix::cli
