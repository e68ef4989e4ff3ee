#include "symbolize/function.h"

#include <fmt/format.h>
#include <boost/sort/spreadsort/integer_sort.hpp>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "support/text.h"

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
  symbols_ = &symbols;
  known_ = Known{files_of(symbols, rules_), std::vector<const Function*>(symbols.size())};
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
  known_->name_hashes.resize(symbols_->size());
  std::vector<SymbolId> listed;
  std::vector<std::size_t> hashes;
  hashes.reserve(newest_first.size());
  for (const SymbolId id : newest_first) {
    const auto is_same = [&](SymbolId other) { return &of(other) == &of(id); };
    if (listed.size() < kListed && std::ranges::none_of(listed, is_same)) listed.push_back(id);
    std::size_t& hash = known_->name_hashes[id];
    if (hash == 0) hash = std::hash<std::string>()(name_of(id));
    hashes.push_back(hash);
  }
  boost::sort::spreadsort::integer_sort(hashes.begin(), hashes.end());
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return listing_of(listed, hashes.size());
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
  std::vector<Frame>& frames = known_->frames[row];
  if (!frames.empty()) return frames;
  SourceLine source = row->source;
  for (const InlinedCall* call = row->inlined; call != nullptr; call = call->outer) {
    frames.push_back({&callee_of(*call), std::exchange(source, call->site), call->declared});
  }
  frames.push_back({&of(id), source, declaration_of(id)});
  return frames;
}

const Frame& FunctionTable::plain_frame_of(SymbolId id) {
  const auto [entry, is_new] = known_->plain_frames.try_emplace(id);
  if (!is_new) return entry->second;
  const SourceLine source = source_of(symbol(id));
  return entry->second = {&of(id), source, source};
}

const Function& FunctionTable::callee_of(const InlinedCall& call) {
  const Function*& function = known_->callees[call.callee.data()];
  if (function == nullptr) {
    function = &intern(renamed(call.callee, {{}, call.declared.file}), call.callee);
  }
  return *function;
}

std::string FunctionTable::name_of(SymbolId id) const {
  const Symbol& code = symbol(id);
  const bool has_origin = rules_.makes_stable() && code.details != nullptr;
  return renamed(code.name, has_origin
                                ? NameRules::Origin{code.details->function, source_of(code).file}
                                : NameRules::Origin{});
}

std::string FunctionTable::renamed(std::string_view given, const NameRules::Origin& origin) const {
  std::string readable = demangled(single_line(given));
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
  if (given != name && demangled(single_line(given)) == name) {
    function.mangled_name = single_line(given);
  }
  function.name = std::move(name);
  by_name_.emplace(function.name, &function);
  return function;
}

SourceLine FunctionTable::source_of(const Symbol& symbol) const {
  const SourceLine in_name = rules_.location_in(symbol.name);
  if (symbol.details == nullptr) return in_name;
  const auto& lines = symbol.details->lines;
  const auto is_own = [](const LineRow& row) {
    return !row.source.file.empty() && row.inlined == nullptr;
  };
  const auto own = std::ranges::find_if(lines, is_own);
  if (own == lines.end()) return in_name.file.empty() ? first_call_in(lines) : in_name;
  if (in_name.file.empty()) return own->source;
  // Where a function's name ends and its file begins can be unclear: `GET /users /app/x.js`.
  const bool is_in_name = in_name.file.ends_with(" " + std::string(own->source.file));
  return {is_in_name ? own->source.file : in_name.file, in_name.line};
}

}  // namespace jitfix
