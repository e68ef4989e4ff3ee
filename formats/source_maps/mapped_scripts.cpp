#include "source_maps/mapped_scripts.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "symbols/v8_name.h"

namespace jitfix::source_maps {
namespace {

using symbols::V8Name;

Position position_of(const SourceLine& place) { return {place.line - 1, place.column - 1}; }

bool is_whole_script(const V8Name& name) {
  return name.function.empty() && position_of(name.place) == Position{};
}

std::string_view without_byte_order_mark(std::string_view text) {
  take_prefix(text, "\xef\xbb\xbf");
  return text;
}

/// The map's name at the function's own position is often that of its first parameter. So this
/// takes the name that is mapped exactly where the script spells V8's name.
std::string original_function(const V8Name& name, const ScriptText& text, const SourceMap& map) {
  // V8 may put `get ` or an owner in front.
  const std::size_t start = name.function.find_last_of(" .") + 1;
  const std::string_view identifier = name.function.substr(start);
  const auto declared = identifier.empty()
                            ? std::nullopt
                            : text.find_declaration(identifier, position_of(name.place));
  const Segment* segment = declared ? map.segment_at(*declared) : nullptr;
  if (segment == nullptr || segment->generated != declared || segment->name == Segment::kNone) {
    return std::string(name.function);
  }
  return std::string(name.function.substr(0, start)) + map.names[segment->name];
}

}  // namespace

void MappedScripts::use(const SymbolTable& symbols) {
  symbols_ = &symbols;
  functions_.clear();
  for (const Symbol& symbol : symbols) {
    const auto name = V8Name::parse(symbol.name);
    if (!name) continue;
    std::vector<Position>& starts = functions_[path_of_url(name->place.file)];
    // V8 makes up functions such as `<static_initializer>`, which have no parameters.
    if (!is_whole_script(*name) && !contains(name->function, "<")) {
      starts.push_back(position_of(name->place));
    }
  }
}

std::string_view MappedScripts::name_of(std::string_view name) {
  if (const auto known = names_.find(name); known != names_.end()) return known->second;
  std::optional<V8Name> parts = V8Name::parse(name);
  const Script* script = parts ? script_named(parts->place.file) : nullptr;
  if (script == nullptr || is_whole_script(*parts)) return name;
  const SourceLine place = place_of(parts->place);
  if (place.file.empty()) return name;
  const std::string function = original_function(*parts, script->text, script->map);
  return names_.emplace(name, V8Name{parts->prefix, function, place}.spelled()).first->second;
}

SourceLine MappedScripts::place_of(const SourceLine& generated) {
  const Script* script = script_named(generated.file);
  if (script == nullptr) return generated;
  const Segment* segment =
      generated.column > 0 ? script->map.segment_at(position_of(generated)) : nullptr;
  if (segment == nullptr) return {};
  return {script->map.sources[segment->source], segment->original.line + 1,
          segment->original.column + 1};
}

const MappedScripts::Script* MappedScripts::script_named(std::string_view file) {
  if (const auto known = scripts_.find(file); known != scripts_.end()) return known->second.get();
  const std::string path = path_of_url(file);
  const auto [entry, is_new] = scripts_.try_emplace(path);
  try {
    if (is_new && (functions_.contains(path) || symbols_->scripts().contains(path))) {
      entry->second = read_script(path);
    }
  } catch (const std::runtime_error& error) {
    diagnostics_.warn("{}: keeps its generated names, since its source map cannot be used: {}",
                      excerpt(path), error.what());
  }
  return entry->second.get();
}

std::unique_ptr<MappedScripts::Script> MappedScripts::read_script(const std::string& file) {
  const std::optional<std::string> text = text_that_ran(file);
  const std::string_view url = text ? map_url_in(*text) : "";
  if (url.empty()) return nullptr;
  has_met_map_ = true;
  auto script =
      std::make_unique<Script>(Script{ScriptText(*text), read_map(url, path_of(file), paths_)});
  const auto logged = symbols_->scripts().find(file);
  if (logged == symbols_->scripts().end()) {
    check_functions(file, script->text);
    if (!std::exchange(has_unproven_script_, true)) {
      diagnostics_.note(
          "source maps assume that the scripts have not been rebuilt since they ran; with the log "
          "of 'node --log-code', jitfix checks that");
    }
  } else if (logged->second.has_line_offset) {
    throw Error("the script ran with a line offset, which the map may or may not allow for");
  }
  if (!script->text.fits(script->map)) {
    throw Error("the map was made for another version of the script; build both again");
  }
  return script;
}

/// V8's log has the text, also of a script that a loader made in memory.
std::optional<std::string> MappedScripts::text_that_ran(const std::string& file) {
  const auto logged = symbols_->scripts().find(file);
  if (logged == symbols_->scripts().end()) {
    std::optional<std::string> text = read_local_file(path_of(file));
    if (!text && (file.starts_with('/') || contains(file, "://"))) {
      diagnostics_.warn(
          "{} is not a file on this machine, so it may have a source map that is not used; "
          "--path-map FROM=TO says where it is",
          excerpt(file));
    }
    return text;
  }
  const std::vector<std::string_view>& texts = logged->second.texts;
  if (texts.size() > 1) throw Error("several versions of the script ran");
  const std::string_view url = map_url_in(texts.front());
  if (url.empty() || url.starts_with("data:")) return std::string(texts.front());
  const std::optional<std::string> present = read_local_file(path_of(file));
  if (present && without_byte_order_mark(*present) != without_byte_order_mark(texts.front())) {
    has_met_map_ = true;
    throw Error("the script has changed since it ran");
  }
  return std::string(texts.front());
}

void MappedScripts::check_functions(const std::string& file, const ScriptText& text) const {
  for (const Position& start : functions_.at(file)) {
    if (text.may_begin_function(start)) continue;
    throw Error("the script has changed since it ran: no function begins at {}:{}", start.line + 1,
                start.column + 1);
  }
}

}  // namespace jitfix::source_maps
