#include "cli/run.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "cli/report.h"
#include "cli/signal_guard.h"
#include "cli/summary.h"
#include "run/job.h"
#include "run/tasks.h"

namespace jitfix::cli {
namespace {

ProgressCallback progress_for(const Task& task, const Options& options, Terminal& terminal) {
  // Progress would get mixed into a profile that goes to the terminal too.
  if (options.quiet || task.output == kStandardStream) return {};
  return [&](std::uint64_t done, std::uint64_t total) {
    terminal.show_progress(task.input.native(), done, total);
  };
}

/// Runs the jobs on all cores, and tells of them in the order of the command line.
std::vector<Outcome> run_jobs(const RunContext& context, Terminal& terminal) {
  const Options& options = context.options;
  std::vector<std::packaged_task<Outcome()>> jobs;
  std::vector<std::future<Outcome>> results;
  for (const Task& task : options.tasks) {
    jobs.emplace_back(
        [&] { return run_job(task, context, progress_for(task, options, terminal)); });
    results.push_back(jobs.back().get_future());
  }

  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < jobs.size(); index = next++) jobs[index]();
  };
  const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::jthread> workers;
  while (workers.size() < std::min(cores, jobs.size())) workers.emplace_back(work);

  std::vector<Outcome> outcomes;
  for (std::future<Outcome>& result : results) {
    print_outcome(outcomes.emplace_back(result.get()), options, terminal);
  }
  return outcomes;
}

ExitStatus status_of(const std::vector<Outcome>& outcomes) {
  ExitStatus status = ExitStatus::kWritten;
  for (const Outcome& outcome : outcomes) {
    if (outcome.error) return ExitStatus::kFailed;
    if (outcome.below_min_coverage) status = ExitStatus::kLowCoverage;
  }
  return status;
}

void make_output_directory(const fs::path& directory) {
  std::error_code problem;
  fs::create_directories(directory, problem);
  if (problem) throw Error("{}: cannot create: {}", directory.string(), problem.message());
}

ExitStatus run_all(const Options& options, Terminal& terminal) {
  Staging staging;
  const SignalGuard signal_guard(staging);
  if (options.output_directory && !options.dry_run) {
    make_output_directory(*options.output_directory);
  }

  // The report is opened first, so that a bad path is found before any profile is written.
  std::optional<Destination> report;
  Output* report_output =
      options.report ? &report.emplace(staging, *options.report, Destination::Options{}).open({})
                     : nullptr;

  SymbolCache symbols(options.symbol_options);
  const std::vector<Outcome> outcomes = run_jobs({options, staging, symbols}, terminal);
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
