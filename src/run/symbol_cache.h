#pragma once

#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "symbols/load.h"

namespace jitfix::cli {

/// Loads each set of symbol files once, however many profiles and threads ask for it.
class SymbolCache {
 public:
  explicit SymbolCache(const symbols::LoadOptions& options) : options_(options) {}

  const symbols::LoadedSymbols& get(const std::vector<fs::path>& paths) {
    std::unique_lock lock(mutex_);
    std::shared_future<symbols::LoadedSymbols>& entry = loaded_[paths];
    if (!entry.valid()) {
      entry = std::async(std::launch::deferred,
                         [this, paths] { return symbols::load(paths, options_); });
    }
    const std::shared_future<symbols::LoadedSymbols> loading = entry;
    lock.unlock();
    return loading.get();
  }

 private:
  const symbols::LoadOptions& options_;
  std::mutex mutex_;
  std::map<std::vector<fs::path>, std::shared_future<symbols::LoadedSymbols>> loaded_;
};

}  // namespace jitfix::cli
