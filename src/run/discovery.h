#pragma once

#include <vector>

#include "format.h"
#include "support/diagnostics.h"
#include "symbols/load.h"

namespace jitfix {

class NoSymbols : public Error {
 public:
  using Error::Error;
};

/// The files in a folder that are named like a runtime's symbol file, by process.
using FolderListing = std::multimap<ProcessId, std::pair<fs::path, const symbols::Reader*>>;
using FolderListings = OnceMap<fs::path, FolderListing>;

/// Finds the symbol files of each process in a profile, where runtimes and users leave them. If
/// there is none at all, throws a NoSymbols that lists every place that was tried.
std::vector<symbols::SymbolSource> discover_symbols(const Profile& profile, const Survey& survey,
                                                    FolderListings& folders,
                                                    Diagnostics& diagnostics);

}  // namespace jitfix
