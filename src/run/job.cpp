#include "run/job.h"

#include <new>

#include "formats.h"
#include "image/image_builder.h"
#include "io/file_watch.h"
#include "run/diagnosis.h"
#include "run/job_symbols.h"
#include "run/output_signature.h"
#include "run/tasks.h"
#include "support/text.h"

namespace jitfix {
namespace {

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

/// The end of every job.
void publish(const Request& request, Destination& destination, const std::string& viewer,
             Outcome& outcome) {
  if (request.strict && !outcome.diagnostics.warnings().empty()) {
    throw Error("{}: not written, since --strict makes warnings errors", outcome.task.subject());
  }
  destination.publish();
  outcome.side_files = destination.side_files();
  if (!destination.is_stream()) outcome.viewer = viewer;
}

/// The job of `--emit-elf` without a profile: all symbols as one ELF file.
void write_debug_file(const RunContext& context, Outcome& outcome) {
  const Request& request = context.request;
  const fs::path& path = outcome.task.output;
  outcome.format = "elf";
  const SharedSymbols symbols = context.symbols.get(request.symbols, false);
  outcome.symbol_files = symbols->files;
  outcome.diagnostics.append(symbols->diagnostics);
  refuse_to_replace(*symbols->files, path);

  source_maps::MappedScripts scripts(request.path_map, outcome.diagnostics);
  Lookup lookup(std::make_shared<Resolver>(symbols->map, Recording{}, request.reuse), request.rules,
                {}, request.uses_source_maps ? &scripts : nullptr);
  const image::Image file = image::ImageBuilder().build_debug_file(lookup);
  outcome.coverage = lookup.finish();
  if (file.left_out > 0) {
    outcome.diagnostics.note("left out {}, which the runtime's executable names itself",
                             counted(file.left_out, "builtin"));
  }
  if (outcome.coverage.shared() > 0) {
    outcome.diagnostics.note(
        "where addresses were reused, a name lists all functions; for the newest alone, as in a "
        "core file, pass --reuse last");
  }
  Destination destination(
      context.staging, path,
      {request.dry_run, false, &request.inputs, {symbols->files->list.front().path}});
  destination.open({}).write(file.bytes);
  publish(request, destination,
          "gdb -ex " + shell_word("add-symbol-file " + shell_word(("." / path).native())), outcome);
  outcome.failed_gates = failed_gates(outcome.coverage, request);
}

Survey survey_of(Profile& profile, const Format& format, const RunContext& context,
                 const Task& task) {
  const Request& request = context.request;
  // A program that still runs may not have written its symbols yet.
  const bool is_live = format.is_filter && profile.input().file().is_pipe();
  const SharedSymbols given = request.symbols.empty() || is_live
                                  ? nullptr
                                  : context.symbols.get(request.symbols, format.wants_machine_code);
  Survey survey =
      format.survey(profile, {request.format_options, given ? given->map.get() : nullptr});
  if (task.process && survey.recording.processes.empty()) {
    survey.recording.processes = {*task.process};
  }
  for (const ProcessId process : survey.recording.processes) {
    if (task.parent) survey.recording.starts[process] = {{.parent = *task.parent}};
  }
  return survey;
}

/// One pass over a profile, with all that it leaves behind.
struct Pass {
  std::unique_ptr<Lookup> lookup;
  std::unique_ptr<Destination> destination;
  Diagnostics diagnostics = {};
  Rewritten rewritten = {};
};

Pass run_pass(const std::function<Rewritten(const Job&)>& rewrite, Profile& profile,
              JobSymbols& symbols, const RunContext& context, const Task& task) {
  const Request& request = context.request;
  const Destination::Options options{
      request.dry_run, request.in_place, &request.inputs, {profile.path}};
  Pass pass{symbols.make_lookup(),
            std::make_unique<Destination>(context.staging, task.output, options)};
  if (request.counts_own_costs) pass.lookup->count_own_costs();
  if (!profile.is_directory()) profile.input().rewind();
  pass.rewritten = rewrite({profile, request.format_options, *pass.lookup, *pass.destination,
                            pass.diagnostics, context.batch});
  return pass;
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

/// If another file has taken the input's name, what was read is still whole, but `--in-place` must
/// not overwrite the new file.
void check_input(FileWatch::Change change, bool in_place, const Profile& profile,
                 Diagnostics& diagnostics) {
  using Change = FileWatch::Change;
  if (change == Change::kOverwritten || (in_place && change != Change::kNone)) {
    throw Error("{}: changed while it was read, so nothing is written; let the profiler finish",
                profile.name());
  }
  if (change == Change::kGrown) {
    diagnostics.warn(
        "{}: grew while it was read, so the output may be partial or mixed; "
        "let the profiler finish",
        profile.name());
  }
}

void advise_on_options(const Request& request, const Format& format, const Coverage& coverage,
                       Diagnostics& diagnostics) {
  const FormatOptions& options = request.format_options;
  for (const std::string& object : options.load_addresses.bases_besides(coverage.objects())) {
    diagnostics.note("--base was not used: no unnamed code lies in {}", excerpt(object));
  }
  if ((request.min_coverage || request.min_certain) && coverage.anonymous() == 0) {
    diagnostics.note("--min-coverage and --min-certain pass, since there is no cost to check");
  }
  if (format.takes.inlines_as_functions && !options.inlines_as_functions &&
      !coverage.hottest_inlined(1).empty()) {
    diagnostics.note(
        "the viewer counts an inlined function as part of its caller; --inlines functions gives it "
        "a row of its own");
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
  Survey survey = survey_of(profile, format, context, outcome.task);
  JobSymbols symbols(context, profile, survey, format.wants_machine_code, diagnostics);
  outcome.symbol_files = symbols.loaded().files;
  if (!request.in_place) refuse_to_replace(*outcome.symbol_files, outcome.task.output);
  if (const auto& elf = request.format_options.emit_elf) {
    refuse_to_replace(*outcome.symbol_files, *elf);
  }

  Pass pass = run_pass(survey.rewrite, profile, symbols, context, outcome.task);
  if (const auto again = pass.rewritten.again) {
    pass = {};
    pass = run_pass(again, profile, symbols, context, outcome.task);
  }
  diagnostics.append(pass.diagnostics);
  outcome.coverage = pass.lookup->finish();
  outcome.estimated = pass.rewritten.is_estimate;
  const Coverage& coverage = outcome.coverage;
  symbols.finish(coverage);
  outcome.symbol_files = symbols.loaded().files;
  advise_on_options(request, format, coverage, diagnostics);
  warn_of_encoding(profile, diagnostics);
  const Findings findings{
      coverage,      survey.recording,        symbols.loaded(),    pass.lookup->resolver(),
      format.advice, pass.rewritten.obstacle, request.is_whole_run};
  const bool is_final = has_nothing_left(profile, format, coverage, *pass.lookup);
  if (is_final) {
    diagnostics.note(
        "this is an output of jitfix, and the symbols name nothing more; --min-coverage and "
        "--min-certain are not checked. Options about names need the original profile");
  }
  if (survey.needs_symbols && !is_final) diagnose(findings, diagnostics);
  if (request.advise && coverage.percent() < kPoorCoverage) {
    for (const std::string& one : request.advise(profile.path)) diagnostics.note("{}", one);
  }
  outcome.assumption = main_assumption(findings);
  check_input(watch.change(), request.in_place, profile, diagnostics);
  publish(request, *pass.destination, pass.rewritten.viewer, outcome);
  if (!is_final) outcome.failed_gates = failed_gates(coverage, request);
}

}  // namespace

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
      !contains(*outcome.error, shown_path(task.input))) {
    outcome.error = fmt::format("{}: {}", task.input.string(), *outcome.error);
  }
  return outcome;
}

}  // namespace jitfix
