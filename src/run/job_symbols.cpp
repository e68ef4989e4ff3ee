#include "run/job_symbols.h"

#include <algorithm>
#include <utility>

#include "run/discovery.h"

namespace jitfix {
namespace {

/// Changes whenever one of the files does.
std::string state_of(const std::vector<symbols::SymbolSource>& sources) {
  std::string state;
  for (const symbols::SymbolSource& source : sources) {
    struct stat status {};
    if (!is_stream_path(source.path) && ::stat(source.path.c_str(), &status) != 0) continue;
    state += fmt::format("{} {} {} {}\n", source.path.native(), status.st_size,
                         status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return state;
}

}  // namespace

void complete(ProfileInfo& info, Profile& profile) {
  if (info.read_whole_recording == nullptr) return;
  info.recording = std::exchange(info.read_whole_recording, nullptr)(profile.input());
  profile.input().rewind();
}

JobSymbols::JobSymbols(Profile& profile, ProfileInfo& info, const Advice& advice,
                       const RunContext& context, Diagnostics& diagnostics)
    : profile_(profile),
      info_(info),
      advice_(advice),
      context_(context),
      diagnostics_(diagnostics) {
  use(info.follows_symbols ? context.symbols.get({}, false) : find());
  first_ = newest_;
}

SharedSymbols JobSymbols::find() {
  const std::vector<symbols::SymbolSource>& given = context_.request.symbols;
  if (given.empty() && info_.needs_symbols) {
    complete(info_, profile_);
    try {
      return context_.symbols.get(discover_symbols(profile_, info_, diagnostics_),
                                  info_.wants_machine_code);
    } catch (const NoSymbols& absence) {
      if (info_.recording.open_ended) throw;
      absence_ = absence;
    }
  }
  SharedSymbols symbols = context_.symbols.get(given, info_.wants_machine_code);
  const auto is_of_another = [&](const auto& owner) {
    return owner.first.second != 0 && !info_.recording.processes.contains(owner.first.second);
  };
  if (std::ranges::any_of(symbols->map->owners(), is_of_another)) complete(info_, profile_);
  return symbols;
}

void JobSymbols::use(SharedSymbols symbols) {
  if (!info_.follows_symbols) diagnostics_.append(symbols->diagnostics);
  const SymbolMap& map = *symbols->map;
  const Request& request = context_.request;
  newest_ = std::shared_ptr<Version>(new Version{std::move(symbols),
                                                 {map,
                                                  request.rules,
                                                  request.reuse,
                                                  {map, info_.recording, diagnostics_},
                                                  {info_.recording, map, advice_.one_clock}}});
}

Resolver& JobSymbols::refresh(std::optional<ProcessId> process) {
  const Request& request = context_.request;
  if (process) info_.recording.processes.insert(*process);
  if (const auto& conflict = resolver().conflict()) throw Error("{}", *conflict);
  try {
    const std::vector<symbols::SymbolSource> sources =
        request.symbols.empty() ? discover_symbols(profile_, info_, diagnostics_) : request.symbols;
    const std::string state = state_of(sources);
    if (std::exchange(state_of_files_, state) == state && newest_ != first_) return resolver();
    use(std::make_shared<const symbols::LoadedSymbols>(
        symbols::load(sources, request.symbol_options)));
    absence_.reset();
  } catch (const Error& error) {
    if (newest_ == first_) absence_ = error;
    if (newest_ != first_) {
      diagnostics_.warn("the symbols could not be read again: {}", error.what());
    }
  }
  return resolver();
}

void JobSymbols::check_presence(const Coverage& coverage) {
  if (info_.follows_symbols && newest_ == first_) refresh(std::nullopt);
  if (info_.follows_symbols) diagnostics_.append(loaded().diagnostics);
  if (absence_ && (coverage.anonymous() > 0 || !context_.request.symbols.empty())) {
    throw Error(*absence_);
  }
}

}  // namespace jitfix
