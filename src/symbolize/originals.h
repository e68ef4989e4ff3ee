#pragma once

#include <string>
#include <string_view>

#include "symbolize/symbol.h"

namespace jitfix {

/// Turns names and places in generated scripts into those of the source that people wrote. What it
/// has no map for comes back as it is. The results last as long as it does.
class Originals {
 public:
  Originals() = default;
  Originals(const Originals&) = delete;
  Originals& operator=(const Originals&) = delete;
  virtual ~Originals() = default;

  /// The symbols that the following questions are about.
  virtual void use(const SymbolTable& symbols) = 0;
  virtual std::string_view name_of(std::string_view name) = 0;
  /// Unknown if the script's map leaves the place out.
  virtual SourceLine place_of(const SourceLine& generated) = 0;
  /// Where a script is on this machine.
  virtual std::string path_of(std::string_view script) const = 0;
};

}  // namespace jitfix
