#include "symbolize/function.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "support/text.h"
#include "symbolize/demangle.h"

namespace jitfix {
namespace {

StableFiles files_of(const SymbolTable& symbols, const NameRules& rules) {
  StableFiles files;
  if (!rules.makes_stable()) return files;
  std::unordered_set<std::string_view> distinct;
  for (const Symbol& symbol : symbols) {
    distinct.insert(rules.location_in(symbol.name).file);
    if (symbol.details == nullptr) continue;
    for (const LineRow& row : symbol.details->lines) distinct.insert(row.source.file);
  }
  for (const std::string_view file : distinct) files.add(file);
  return files;
}

SourceLine first_call_in(std::span<const LineRow> lines) {
  for (const LineRow& row : lines) {
    for (const InlinedCall* call = row.inlined; call != nullptr; call = call->outer) {
      if (call->outer == nullptr) return call->site;
    }
  }
  return {};
}

}  // namespace

void FunctionTable::use(const SymbolTable& symbols) {
  frame_arena_.release();
  symbols_ = &symbols;
  if (originals_ != nullptr) originals_->use(symbols);
  known_ = Known{files_of(symbols, rules_), std::vector<const Function*>(symbols.size()),
                 std::vector<const Frame*>(symbols.size())};
}

void FunctionTable::adopt(SymbolId id, const Symbol& original) {
  Symbol& adopted = known_->adopted[id] = (*symbols_)[id];
  adopted.name = original.name;
  adopted.details = original.details;
}

const Function& FunctionTable::of(SymbolId id) {
  const Function*& function = known_->functions[id];
  if (function == nullptr) function = &intern(name_of(id), symbol(id).name);
  return *function;
}

const Function& FunctionTable::listing_of(std::span<const SymbolId> newest_first) {
  std::vector<SymbolId> listed;
  std::size_t count = 0;
  ++listings_;
  for (const SymbolId id : newest_first) {
    if (std::exchange(last_listing_of_name(id), listings_) == listings_) continue;
    if (++count <= kListed) listed.push_back(id);
  }
  return listing_of(listed, count);
}

std::uint64_t& FunctionTable::last_listing_of_name(SymbolId id) {
  known_->last_listings.resize(symbols_->size());
  std::uint64_t*& last = known_->last_listings[id];
  if (last == nullptr) last = &known_->last_listings_by_name[std::hash<std::string>()(name_of(id))];
  return *last;
}

const Function& FunctionTable::listing_of(std::span<const SymbolId> listed, std::size_t count) {
  std::string listing;
  for (const SymbolId id : listed) listing += (listing.empty() ? "" : " | ") + of(id).name;
  if (count > kListed) listing += fmt::format(" | +{} more", count - kListed);
  return intern(std::move(listing));
}

const Function* FunctionTable::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::span<const Frame> FunctionTable::frames_of(SymbolId id, const LineRow* row) {
  if (row == nullptr) return {&plain_frame_of(id), 1};
  const std::vector<LineRow>& rows = symbol(id).details->lines;
  known_->frames.resize(symbols_->size());
  known_->frames[id].resize(rows.size());
  std::span<const Frame>& known = known_->frames[id][static_cast<std::size_t>(row - rows.data())];
  if (!known.empty()) return known;
  const InlinedCall* innermost =
      shows_hidden_calls_ && row->hidden != nullptr ? row->hidden : row->inlined;
  std::size_t depth = 1;
  for (const InlinedCall* call = innermost; call != nullptr; call = call->outer) ++depth;
  Frame* frame = std::pmr::polymorphic_allocator<Frame>(&frame_arena_).allocate(depth);
  known = {frame, depth};
  SourceLine source = original_place(row->source);
  for (const InlinedCall* call = innermost; call != nullptr; call = call->outer) {
    new (frame++) Frame{&callee_of(*call), std::exchange(source, original_place(call->site)),
                        original_place(call->declared)};
  }
  new (frame) Frame{&of(id), source, declaration_of(id)};
  return known;
}

const Frame& FunctionTable::plain_frame_of(SymbolId id) {
  const Frame*& frame = known_->plain_frames[id];
  if (frame != nullptr) return *frame;
  const SourceLine source = source_of(symbol(id));
  frame = &known_->kept_plain_frames.emplace_back(Frame{&of(id), source, source});
  return *frame;
}

const Function& FunctionTable::callee_of(const InlinedCall& call) {
  const Function*& function = known_->callees[call.callee.data()];
  if (function == nullptr) {
    function = &intern(renamed(call.callee, {{}, call.declared.file}), call.callee);
  }
  return *function;
}

std::string_view FunctionTable::original_name(std::string_view given) {
  const std::string_view name = originals_ != nullptr ? originals_->name_of(given) : given;
  if (name != given) note_original(rules_.location_in(name).file, rules_.location_in(given).file);
  return name;
}

SourceLine FunctionTable::original_place(const SourceLine& generated) {
  const SourceLine place = originals_ != nullptr ? originals_->place_of(generated) : generated;
  if (place.file.data() != generated.file.data()) note_original(place.file, generated.file);
  return {place.file, place.line};
}

void FunctionTable::note_original(std::string_view file, std::string_view script) {
  if (rules_.makes_stable()) known_->files.add_original(file, script, originals_->path_of(script));
}

std::string FunctionTable::name_of(SymbolId id) {
  const Symbol& code = symbol(id);
  if (!rules_.makes_stable() || code.details == nullptr) return renamed(code.name, {});
  return renamed(code.name, {code.details->function, source_of(code).file});
}

std::string FunctionTable::renamed(std::string_view given, const NameRules::Origin& origin) {
  std::string readable = demangled(single_line(original_name(given)));
  if (!rules_.changes_names()) return readable;
  return single_line(rules_.apply(std::move(readable), known_->files, origin));
}

/// `given` is the name in the symbol file, which is kept if it only had to be demangled.
Function& FunctionTable::intern(std::string name, std::string_view given) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
  Function& function = functions_.emplace_back();
  function.index = static_cast<std::uint32_t>(functions_.size() - 1);
  function.as_frame.function = &function;
  if (!is_plain_ascii(name)) function.escaped_name = printable(name);
  if (given != name && demangled_cpp(single_line(given)) == name) {
    function.mangled_name = single_line(given);
  }
  function.name = std::move(name);
  by_name_.emplace(function.name, &function);
  return function;
}

SourceLine FunctionTable::source_of(const Symbol& symbol) {
  const SourceLine in_name = rules_.location_in(original_name(symbol.name));
  if (symbol.details == nullptr) return in_name;
  const auto& lines = symbol.details->lines;
  const auto is_own = [](const LineRow& row) {
    return !row.source.file.empty() && row.inlined == nullptr;
  };
  const auto own = std::ranges::find_if(lines, is_own);
  if (own == lines.end()) {
    return in_name.file.empty() ? original_place(first_call_in(lines)) : in_name;
  }
  if (in_name.file.empty()) return original_place(own->source);
  // Where a function's name ends and its file begins can be unclear: `GET /users /app/x.js`.
  const bool is_in_name = in_name.file.ends_with(" " + std::string(own->source.file));
  return {is_in_name ? own->source.file : in_name.file, in_name.line};
}

}  // namespace jitfix
