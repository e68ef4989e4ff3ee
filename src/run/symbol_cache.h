#pragma once

#include <vector>

#include "support/once_map.h"
#include "symbols/load.h"

namespace jitfix {

/// Loads each set of symbol files once, however many profiles and threads ask for it.
class SymbolCache {
 public:
  explicit SymbolCache(const symbols::LoadOptions& options) : options_(options) {}

  const symbols::LoadedSymbols& get(const std::vector<symbols::SymbolSource>& sources,
                                    bool wants_code = false) {
    return loaded_.get({sources, wants_code}, [this, sources, wants_code] {
      symbols::LoadOptions options = options_;
      options.keep_code = options.keep_code || wants_code;
      return symbols::load(sources, options);
    });
  }

 private:
  const symbols::LoadOptions& options_;
  OnceMap<std::pair<std::vector<symbols::SymbolSource>, bool>, symbols::LoadedSymbols> loaded_;
};

}  // namespace jitfix
