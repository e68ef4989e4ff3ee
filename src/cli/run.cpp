#include "cli/run.h"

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

ExitStatus run_all(const Options& options, Terminal& terminal) {
  Staging staging;
  const SignalGuard signal_guard(staging);
  make_output_directory(options.request);
  // The report is opened first, so that a bad path is found before any profile is written.
  std::optional<Destination> report;
  Output* report_output =
      options.report ? &report.emplace(staging, *options.report, Destination::Options{}).open({})
                     : nullptr;

  const std::vector<Outcome> outcomes = fix(options.request, staging, teller(options, terminal));
  const ExitStatus status = status_of(outcomes);
  if (report) {
    for (const Outcome& one : outcomes) refuse_to_replace(one.symbol_files, *options.report);
    report_output->write(build_report(outcomes, options, static_cast<int>(status)));
    report->publish();
  }
  return status;
}

}  // namespace

ExitStatus run(int argc, const char* const* argv) {
  Terminal terminal;
  try {
    const std::optional<Options> options = parse_options(argc, argv);
    return options ? run_all(*options, terminal) : ExitStatus::kWritten;
  } catch (const UsageError& error) {
    terminal.say(Terminal::Style::kError, "error", error.what());
    terminal.print("Usage: jitfix [options] PROFILE...   ('jitfix --help' says more)\n");
    return ExitStatus::kWrongUsage;
  } catch (const std::exception& error) {
    terminal.say(Terminal::Style::kError, "error", error.what());
    return ExitStatus::kFailed;
  }
}

}  // namespace jitfix::cli
