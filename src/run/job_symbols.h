#pragma once

#include <memory>
#include <optional>
#include <string>

#include "run/job.h"
#include "source_maps/mapped_scripts.h"

namespace jitfix {

/// The symbols of one profile, given or found, and the Resolver for them. Those of a finished
/// profile are read at once. For a program that still runs, they are read when they are needed, and
/// again if they change.
class JobSymbols {
 public:
  JobSymbols(const RunContext& context, const Profile& profile, Survey& survey, bool wants_code,
             Diagnostics& diagnostics);

  const symbols::LoadedSymbols& loaded() const { return *symbols_; }
  /// For one pass over the profile.
  std::unique_ptr<Lookup> make_lookup();
  /// After the rewrite. Throws the reason why there are no symbols, unless none were needed.
  void finish(const Coverage& coverage);

 private:
  std::vector<symbols::SymbolSource> sources(FolderListings& folders);
  void use(SharedSymbols symbols);
  void refresh(std::optional<ProcessId> process);
  void read_if_changed();
  void remark_on_source_maps(const Coverage& coverage);

  const RunContext& context_;
  const Profile& profile_;
  Survey& survey_;
  Diagnostics& diagnostics_;
  SharedSymbols symbols_;
  std::shared_ptr<const Resolver> resolver_;
  /// For a running program: the `stamp_of` its symbol files when they were last read.
  std::optional<std::string> stamps_;
  std::optional<Error> absence_;
  source_maps::MappedScripts scripts_{context_.request.path_map, diagnostics_};
};

}  // namespace jitfix
