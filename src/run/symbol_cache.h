#pragma once

#include <vector>

#include "support/once_map.h"
#include "symbols/load.h"

namespace jitfix {

/// Loads each set of symbol files once, however many profiles and threads ask for it.
class SymbolCache {
 public:
  explicit SymbolCache(const symbols::LoadOptions& options) : options_(options) {}

  const symbols::LoadedSymbols& get(const std::vector<symbols::SymbolSource>& sources) {
    return loaded_.get(sources, [this, sources] { return symbols::load(sources, options_); });
  }

 private:
  const symbols::LoadOptions& options_;
  OnceMap<std::vector<symbols::SymbolSource>, symbols::LoadedSymbols> loaded_;
};

}  // namespace jitfix
