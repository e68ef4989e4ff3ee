#pragma once

#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "run/discovery.h"
#include "symbols/load.h"

namespace jitfix {

using SharedSymbols = std::shared_ptr<const symbols::LoadedSymbols>;

/// The symbol files of one run. It lists each folder once, and loads a set of files once for the
/// profiles and threads that ask for it in a row. Sets that no job has asked for lately are freed.
class SymbolStore {
 public:
  explicit SymbolStore(const symbols::LoadOptions& options) : options_(options) {}

  SharedSymbols get(const std::vector<symbols::SymbolSource>& sources, bool wants_code);
  FolderListings& folders() { return folders_; }

 private:
  struct Entry {
    std::vector<symbols::SymbolSource> sources;
    bool wants_code = false;
    std::shared_future<SharedSymbols> symbols;
  };

  const symbols::LoadOptions& options_;
  FolderListings folders_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace jitfix
