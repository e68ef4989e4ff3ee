#include "cli/run.h"

#include <algorithm>
#include <vector>

#include "cli/diff_command.h"
#include "cli/large_pages.h"
#include "cli/report.h"
#include "cli/signal_guard.h"
#include "cli/summary.h"
#include "run/earlier_outputs.h"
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
    if (!outcome.failed_gates.empty()) status = ExitStatus::kFailedGate;
  }
  return status;
}

/// The JSON report, if one is wanted. It is opened first, so that a bad path is found before any
/// profile is written.
class ReportFile {
 public:
  ReportFile(const Options& options, std::span<const Request> requests, Staging& staging)
      : options_(options) {
    if (!options.report) return;
    if (!is_stream_path(*options.report)) make_folder(resolved(*options.report).parent_path());
    Destination::Options privacy;
    for (const Request& request : requests) {
      for (const Task& task : request.tasks) privacy.sources.push_back(task.input);
    }
    output_ = &destination_.emplace(staging, *options.report, privacy).open({});
  }

  void publish(const std::vector<Outcome>& outcomes, ExitStatus status,
               const std::optional<std::string>& error = {}) {
    if (!destination_) return;
    output_->write(build_report(outcomes, options_, static_cast<int>(status), error));
    destination_->publish();
  }

 private:
  const Options& options_;
  std::optional<Destination> destination_;
  Output* output_ = nullptr;
};

ExitStatus run_all(const Options& options, const std::vector<Request>& requests,
                   Terminal& terminal) {
  Staging staging;
  const SignalGuard signal_guard(staging);
  if (options.request.tasks.size() == 1) allocate_from_large_pages();
  ReportFile report(options, requests, staging);
  std::vector<Outcome> outcomes;
  for (const Request& request : requests) {
    std::ranges::move(fix(request, staging, teller(options, terminal)),
                      std::back_inserter(outcomes));
  }
  const ExitStatus status = status_of(outcomes);
  try {
    for (const Outcome& one : outcomes) {
      if (options.report) refuse_to_replace(*one.symbol_files, *options.report);
    }
    report.publish(outcomes, status);
  } catch (const Error& error) {
    terminal.error(error.what());
    return ExitStatus::kFailed;
  }
  return status;
}

/// After a mistake on the command line, the report may replace only an empty file or an earlier
/// report. Any other file may have been meant as an input.
bool may_replace_unchecked(const fs::path& report) {
  std::error_code ignored;
  return !fs::is_regular_file(report, ignored) || fs::is_empty(report, ignored) ||
         is_report(report);
}

/// Tells of an error that has stopped all work.
ExitStatus fail(const std::exception& error, const std::optional<Options>& options, bool is_record,
                Terminal& terminal) {
  const bool is_usage = dynamic_cast<const UsageError*>(&error) != nullptr;
  const ExitStatus status = is_usage ? ExitStatus::kWrongUsage : ExitStatus::kFailed;
  terminal.error(error.what());
  if (is_usage) {
    terminal.print(
        is_record
            ? "Usage: jitfix record [options] -- COMMAND   ('jitfix record --help' says more)\n"
            : "Usage: jitfix [options] PROFILE...   ('jitfix --help' says more)\n");
  }
  if (!options || !options->report || !may_replace_unchecked(*options->report)) return status;
  std::vector<Outcome> outcomes;
  for (const Task& task : options->request.tasks) {
    outcomes.emplace_back().task = task;
    outcomes.back().error = error.what();
  }
  try {
    Staging staging;
    ReportFile(*options, {&options->request, 1}, staging).publish(outcomes, status, error.what());
  } catch (const Error& another) {
    if (std::string_view(another.what()) != error.what()) terminal.error(another.what());
  }
  return status;
}

int record_and_fix(Options options, Terminal& terminal) {
  const record::RecordPlan plan = record::plan_recording(*options.recording, options.request);
  if (options.request.dry_run) {
    terminal.say(Terminal::Style::kBold, "running", plan.spelled());
    return 0;
  }
  if (!options.quiet) terminal.say(Terminal::Style::kBold, "recording", plan.title());
  make_output_directory(options.request);
  const record::Recorded recorded = record::record(plan, options.request);
  options.command_status = recorded.status;
  ExitStatus status = ExitStatus::kFailed;
  try {
    const std::vector<std::string>& warnings = recorded.diagnostics.warnings();
    for (const std::string& warning : warnings) terminal.warn(warning);
    if (recorded.requests.empty()) {
      throw Error(
          "the profiler has left no profile in {}; see its messages above, or try another --tool",
          shown_path(plan.raw()));
    }
    if (options.request.strict && !warnings.empty()) {
      throw Error("{}: not written, since --strict makes warnings errors", plan.output.string());
    }
    status = run_all(options, recorded.requests, terminal);
  } catch (const Error& error) {
    status = fail(error, options, true, terminal);
  }
  for (const std::string& note : recorded.diagnostics.notes()) {
    if (!options.quiet) terminal.note(note);
  }
  return options.exit_status(static_cast<int>(status));
}

/// `help` is a profile if a file has that name.
bool asks_for_help(std::string_view word) {
  std::error_code ignored;
  return word == "help" && !fs::exists("help", ignored);
}

int run_command(int argc, const char* const* argv) {
  Terminal terminal;
  std::optional<Options> options;
  const auto words = std::span(argv, static_cast<std::size_t>(argc)).subspan(argc > 0 ? 1 : 0);
  try {
    if (asks_for_diff(words)) return run_diff(words, terminal);
    options = parse_options(argc, argv);
    if (!options) return 0;
    if (options->failure) std::rethrow_exception(options->failure);
    return options->recording ? record_and_fix(*options, terminal)
                              : static_cast<int>(run_all(*options, {options->request}, terminal));
  } catch (const std::exception& error) {
    return static_cast<int>(fail(error, options, asks_for_record(words), terminal));
  }
}

}  // namespace

int run(int argc, const char* const* argv) {
  std::vector<const char*> words(argv, argv + argc);
  if (argc > 1 && asks_for_help(words[1])) {
    words.erase(words.begin() + 1);
    words.push_back("--help");
  }
  return run_command(static_cast<int>(words.size()), words.data());
}

}  // namespace jitfix::cli
