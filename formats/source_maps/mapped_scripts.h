#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "source_maps/map_files.h"
#include "source_maps/script_text.h"
#include "support/diagnostics.h"
#include "symbolize/originals.h"

namespace jitfix::source_maps {

/// Reads a script's source map when one of its functions is first needed. A map that is missing,
/// damaged or out of date is not used, with a warning.
class MappedScripts : public Originals {
 public:
  MappedScripts(PathMap paths, Diagnostics& diagnostics)
      : paths_(std::move(paths)), diagnostics_(diagnostics) {}

  void use(const SymbolTable& symbols) override;
  std::string_view name_of(std::string_view name) override;
  SourceLine place_of(const SourceLine& generated) override;
  std::string path_of(std::string_view script) const override { return local_path(script, paths_); }

  /// Whether any script that was needed has named a map.
  bool has_met_map() const { return has_met_map_; }

 private:
  struct Script {
    ScriptText text;
    SourceMap map;
  };

  /// Null if it has no usable map.
  const Script* script_named(std::string_view file);
  std::unique_ptr<Script> read_script(const std::string& file);
  std::optional<std::string> text_that_ran(const std::string& file);
  void check_functions(const std::string& file, const ScriptText& text) const;

  PathMap paths_;
  Diagnostics& diagnostics_;
  const SymbolTable* symbols_ = nullptr;
  /// By file: where the symbols say that functions begin.
  std::map<std::string, std::vector<Position>, std::less<>> functions_;
  std::map<std::string, std::unique_ptr<Script>, std::less<>> scripts_;
  std::map<std::string, std::string, std::less<>> names_;
  bool has_met_map_ = false;
  bool has_unproven_script_ = false;
};

}  // namespace jitfix::source_maps
