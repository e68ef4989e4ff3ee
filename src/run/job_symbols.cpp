#include "run/job_symbols.h"

#include <algorithm>
#include <string>
#include <utility>

#include "io/file_watch.h"
#include "run/discovery.h"

namespace jitfix {
namespace {

class SymbolsReadOnce final : public JobSymbols {
 public:
  explicit SymbolsReadOnce(const Need& need) {
    SharedSymbols symbols = find(need);
    need.diagnostics.append(symbols->diagnostics);
    version_ = std::make_unique<Version>(std::move(symbols), need);
  }

  Version& current() override { return *version_; }
  Resolver& refresh(std::optional<ProcessId> /*process*/) override { return version_->resolver; }
  void finish(const Coverage& coverage) override {
    if (absence_ && coverage.anonymous() > 0) throw Error(*absence_);
  }

 private:
  SharedSymbols find(const Need& need) {
    ProfileInfo& info = need.info;
    const std::vector<symbols::SymbolSource>& given = need.context.request.symbols;
    if (given.empty() && info.needs_symbols) {
      info.complete_recording(need.profile);
      try {
        return need.context.symbols.get(discover_symbols(need.profile, info, need.diagnostics),
                                        info.wants_machine_code);
      } catch (const NoSymbols& absence) {
        if (info.recording.open_ended) throw;
        absence_ = absence;
      }
    }
    SharedSymbols symbols = need.context.symbols.get(given, info.wants_machine_code);
    const auto is_of_another = [&](const auto& owner) {
      return owner.first.second != 0 && !info.recording.processes.contains(owner.first.second);
    };
    if (std::ranges::any_of(symbols->map->owners(), is_of_another)) {
      info.complete_recording(need.profile);
    }
    return symbols;
  }

  std::unique_ptr<Version> version_;
  std::optional<Error> absence_;
};

class FollowedSymbols final : public JobSymbols {
 public:
  explicit FollowedSymbols(const Need& need)
      : need_(need),
        request_(need.context.request),
        none_(need.context.symbols.get({}, false), need) {}

  Version& current() override { return newest_ ? *newest_ : none_; }

  Resolver& refresh(std::optional<ProcessId> process) override {
    if (process) need_.info.recording.processes.insert(*process);
    if (const auto& conflict = current().resolver.conflict()) throw Error("{}", *conflict);
    try {
      read_if_changed();
    } catch (const Error& error) {
      absence_ = error;
      if (newest_) need_.diagnostics.warn("the symbols could not be read again: {}", error.what());
    }
    return current().resolver;
  }

  void finish(const Coverage& coverage) override {
    if (!newest_) refresh(std::nullopt);
    need_.diagnostics.append(current().symbols->diagnostics);
    const bool are_missed = coverage.anonymous() > 0 || !request_.symbols.empty();
    if (!newest_ && absence_ && are_missed) throw Error(*absence_);
  }

 private:
  void read_if_changed() {
    const std::vector<symbols::SymbolSource> sources =
        request_.symbols.empty() ? discover_symbols(need_.profile, need_.info, need_.diagnostics)
                                 : request_.symbols;
    std::string stamps;
    const fs::path* pipe = nullptr;
    for (const symbols::SymbolSource& source : sources) {
      if (is_stream_path(source.path)) {
        pipe = &source.path;
      } else {
        stamps += stamp_of(source.path);
      }
    }
    if (std::exchange(stamps_, stamps) == stamps && newest_) return;
    if (newest_ && pipe != nullptr) {
      throw Error("{} is a pipe, which can be read only once; give a file", pipe->string());
    }
    newest_ = std::make_unique<Version>(std::make_shared<const symbols::LoadedSymbols>(
                                            symbols::load(sources, request_.symbol_options)),
                                        need_);
  }

  Need need_;
  const Request& request_;
  Version none_;
  std::unique_ptr<Version> newest_;
  std::string stamps_;
  std::optional<Error> absence_;
};

}  // namespace

JobSymbols::Version::Version(SharedSymbols its_symbols, const Need& need)
    : symbols(std::move(its_symbols)),
      resolver(*symbols->map, need.context.request.rules, need.context.request.reuse,
               {*symbols->map, need.info.recording, need.diagnostics},
               {need.info.recording, *symbols->map, need.advice.one_clock}) {}

std::unique_ptr<JobSymbols> read_symbols(const JobSymbols::Need& need) {
  return std::make_unique<SymbolsReadOnce>(need);
}

std::unique_ptr<JobSymbols> follow_symbols(const JobSymbols::Need& need) {
  return std::make_unique<FollowedSymbols>(need);
}

}  // namespace jitfix
