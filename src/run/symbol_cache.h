#pragma once

#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "symbols/load.h"

namespace jitfix {

using SharedSymbols = std::shared_ptr<const symbols::LoadedSymbols>;

/// Loads a set of symbol files once for the profiles and threads that ask for it in a row. Those
/// that no job has asked for lately are freed.
class SymbolCache {
 public:
  explicit SymbolCache(const symbols::LoadOptions& options) : options_(options) {}

  SharedSymbols get(const std::vector<symbols::SymbolSource>& sources, bool wants_code);

 private:
  struct Entry {
    std::vector<symbols::SymbolSource> sources;
    bool wants_code = false;
    std::shared_future<SharedSymbols> symbols;
  };

  const symbols::LoadOptions& options_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace jitfix
