#include "run/job_symbols.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "io/file_watch.h"
#include "symbols/v8_name.h"

namespace jitfix {

JobSymbols::JobSymbols(const RunContext& context, const Profile& profile, Survey& survey,
                       bool wants_code, Diagnostics& diagnostics)
    : context_(context), profile_(profile), survey_(survey), diagnostics_(diagnostics) {
  std::vector<symbols::SymbolSource> found;
  try {
    if (!survey.recording.is_live) found = sources(context.symbols.folders());
  } catch (const NoSymbols& absence) {
    absence_ = absence;
  }
  use(context.symbols.get(found, wants_code));
}

std::vector<symbols::SymbolSource> JobSymbols::sources(FolderListings& folders) {
  const std::vector<symbols::SymbolSource>& given = context_.request.symbols;
  return given.empty() && survey_.needs_symbols
             ? discover_symbols(profile_, survey_, folders, diagnostics_)
             : given;
}

void JobSymbols::use(SharedSymbols symbols) {
  symbols_ = std::move(symbols);
  resolver_ =
      std::make_shared<const Resolver>(symbols_->map, survey_.recording, context_.request.reuse);
  if (!survey_.recording.is_live) diagnostics_.append(symbols_->diagnostics);
}

std::unique_ptr<Lookup> JobSymbols::make_lookup() {
  const Lookup::Refresh newest = [this](std::optional<ProcessId> process) {
    refresh(process);
    return resolver_;
  };
  return std::make_unique<Lookup>(resolver_, context_.request.rules,
                                  survey_.recording.is_live ? newest : nullptr,
                                  context_.request.uses_source_maps ? &scripts_ : nullptr);
}

void JobSymbols::refresh(std::optional<ProcessId> process) {
  if (process) survey_.recording.processes.insert(*process);
  try {
    read_if_changed();
    absence_.reset();
  } catch (const Error& error) {
    if (stamps_) return diagnostics_.warn("the symbols could not be read again: {}", error.what());
    absence_ = error;
  }
}

void JobSymbols::read_if_changed() {
  FolderListings folders;
  const std::vector<symbols::SymbolSource> found = sources(folders);
  const auto pipe = std::ranges::find_if(found, is_stream_path, &symbols::SymbolSource::path);
  std::string stamps;
  for (const symbols::SymbolSource& source : found) stamps += stamp_of(source.path);
  if (stamps == stamps_) return;
  if (stamps_ && pipe != found.end()) {
    throw Error("{} is a pipe, which can be read only once; save it as a file first",
                pipe->path.string());
  }
  use(pipe != found.end() ? context_.symbols.get(found, false)
                          : std::make_shared<const symbols::LoadedSymbols>(
                                symbols::load(found, context_.request.symbol_options)));
  stamps_ = stamps;
}

void JobSymbols::remark_on_source_maps(const Coverage& coverage) {
  if (context_.request.uses_source_maps) {
    if (!scripts_.has_met_map()) {
      diagnostics_.note("--source-maps has no effect: no script with cost names a source map");
    }
    return;
  }
  constexpr std::size_t kHotFunctions = 5;
  std::set<std::string> seen;
  for (const Coverage::Row& row : coverage.hottest_functions(kHotFunctions, &Coverage::Row::own)) {
    const auto name = symbols::V8Name::parse(row.label);
    if (name && seen.emplace(name->place.file).second && source_maps::has_map(name->place.file)) {
      return diagnostics_.note(
          "{} has a source map; --source-maps shows the original names and lines",
          shown_path(path_of_url(name->place.file)));
    }
  }
}

void JobSymbols::finish(const Coverage& coverage) {
  remark_on_source_maps(coverage);
  if (survey_.recording.is_live) {
    if (!stamps_) refresh(std::nullopt);
    diagnostics_.append(symbols_->diagnostics);
  }
  const Request& request = context_.request;
  if (!absence_ || (coverage.anonymous() == 0 && request.symbols.empty())) return;
  if (!request.advise || !request.symbols.empty()) throw Error(*absence_);
  std::vector<std::string> advice = request.advise(profile_.path);
  if (advice.empty()) {
    advice = {"If it is a runtime under another name, say which with --runtime.",
              "If it writes a symbol file under a name of its own, pass that with --symbols.",
              "If a launcher clears or replaces the variables that jitfix sets, give the runtime "
              "its switch yourself; 'man jitfix-runtimes' lists the switches, and shows what a "
              "JIT of your own needs."};
  }
  throw Error("{}: the program ran JIT code, but wrote no symbols for it.\n{}",
              shown_path(profile_.path), fmt::join(advice, "\n"));
}

}  // namespace jitfix
