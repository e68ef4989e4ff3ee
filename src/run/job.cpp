#include "run/job.h"

#include <new>
#include <span>

#include "formats.h"
#include "run/diagnosis.h"
#include "run/discovery.h"
#include "run/tasks.h"
#include "support/text.h"

namespace jitfix {
namespace {

ProfileInfo inspect(Profile& profile, const Format& format, const FormatOptions& options) {
  ProfileInfo info = format.inspect(profile, options);
  if (!profile.is_directory()) profile.input().rewind();
  return info;
}

void complete(ProfileInfo& info, Profile& profile) {
  if (info.read_whole_recording == nullptr) return;
  info.recording = info.read_whole_recording(profile.input());
  profile.input().rewind();
}

/// Completes the info only if it matters which processes there are.
const symbols::LoadedSymbols& symbols_for(Profile& profile, ProfileInfo& info,
                                          const RunContext& context, Diagnostics& diagnostics) {
  const Request& request = context.request;
  if (request.symbols.empty() && info.needs_symbols) {
    complete(info, profile);
    return context.symbols.get(discover_symbols(profile, info, diagnostics));
  }
  const symbols::LoadedSymbols& symbols = context.symbols.get(request.symbols);
  const std::set<ProcessId>& tied = symbols.map->processes();
  if (!tied.empty() && tied != info.recording.processes) complete(info, profile);
  return symbols;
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

void rewrite(const RunContext& context, const ProgressCallback& progress, Outcome& outcome) {
  const Request& request = context.request;
  Diagnostics& diagnostics = outcome.diagnostics;
  Profile profile(outcome.task.input);
  if (!profile.is_directory()) profile.input().file().on_progress(progress);
  const Format format = request.format ? format_named(*request.format) : detect_format(profile);
  outcome.format = format.name;
  check_options_apply(profile, format, request.format_options, diagnostics);
  ProfileInfo info = inspect(profile, format, request.format_options);

  const symbols::LoadedSymbols& symbols = symbols_for(profile, info, context, diagnostics);
  outcome.symbol_files = symbols.files;
  diagnostics.append(symbols.diagnostics);
  if (!request.in_place && !request.dry_run) refuse_to_replace(symbols.files, outcome.task.output);
  if (const auto& elf = request.format_options.emit_elf) refuse_to_replace(symbols.files, *elf);
  Resolver resolver(*symbols.map, request.rules, request.reuse);
  resolver.calibrate(info.recording, format.advice.one_clock, diagnostics);

  Destination destination(context.staging, outcome.task.output,
                          {request.dry_run, request.in_place, request.inputs});
  Rewritten rewritten =
      info.rewrite({profile, request.format_options, resolver, destination, diagnostics});
  outcome.coverage = std::move(rewritten.coverage);
  for (const std::string& object :
       request.format_options.load_addresses.bases_besides(outcome.coverage.objects())) {
    diagnostics.note("--base was not used: no unnamed code lies in {}", excerpt(object));
  }
  warn_of_encoding(profile, diagnostics);
  if (info.needs_symbols)
    diagnose(outcome.coverage, symbols, info.recording, format.advice, diagnostics);
  if (request.strict && !diagnostics.warnings().empty()) {
    throw Error("{}: not written, since --strict makes warnings errors", profile.name());
  }
  destination.publish();

  outcome.side_files = destination.side_files();
  outcome.estimated = rewritten.is_estimate;
  if (!destination.is_stream()) outcome.viewer = rewritten.viewer;
  outcome.below_min_coverage = outcome.coverage.percent() < request.min_coverage.value_or(0);
}

}  // namespace

Outcome run_job(const Task& task, const RunContext& context, const ProgressCallback& progress) {
  Outcome outcome;
  outcome.task = task;
  try {
    rewrite(context, progress, outcome);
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
