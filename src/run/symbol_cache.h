#pragma once

#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "symbols/load.h"

namespace jitfix {

/// Loads each set of symbol files once, however many profiles and threads ask for it.
class SymbolCache {
 public:
  explicit SymbolCache(const symbols::LoadOptions& options) : options_(options) {}

  const symbols::LoadedSymbols& get(const std::vector<symbols::SymbolSource>& sources) {
    std::unique_lock lock(mutex_);
    std::shared_future<symbols::LoadedSymbols>& entry = loaded_[sources];
    if (!entry.valid()) {
      entry = std::async(std::launch::deferred,
                         [this, sources] { return symbols::load(sources, options_); });
    }
    const std::shared_future<symbols::LoadedSymbols> loading = entry;
    lock.unlock();
    return loading.get();
  }

 private:
  const symbols::LoadOptions& options_;
  std::mutex mutex_;
  std::map<std::vector<symbols::SymbolSource>, std::shared_future<symbols::LoadedSymbols>> loaded_;
};

}  // namespace jitfix
