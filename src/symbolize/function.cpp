#include "symbolize/function.h"

#include <fmt/format.h>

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

}  // namespace

FunctionTable::FunctionTable(const SymbolTable& symbols, const NameRules& rules)
    : symbols_(symbols),
      rules_(rules),
      files_(files_of(symbols, rules)),
      by_symbol_(symbols.size()) {}

const Function& FunctionTable::of(SymbolId id) {
  if (by_symbol_[id] != nullptr) return *by_symbol_[id];

  bool is_new = false;
  std::string readable = readable_name_of(id);
  const std::string_view given = symbols_[id].name;
  const auto decoded = given != readable ? std::optional(readable) : std::nullopt;
  Function& function = intern(renamed(std::move(readable), origin_of(id)), is_new);
  if (is_new) {
    if (function.name == decoded) function.mangled_name = single_line(given);
    function.first_symbol = id;
    function.source = function.as_frame.source = source_of(id);
  }
  by_symbol_[id] = &function;
  return function;
}

const Function& FunctionTable::listing_of(std::span<const SymbolId> newest_first) {
  std::vector<SymbolId> listed;
  std::size_t count = 0;
  ++listings_;
  if (newest_first.size() > 2 * listing_by_name_.bucket_count()) {
    listing_by_name_.reserve(newest_first.size());
  }
  for (const SymbolId id : newest_first) {
    if (std::exchange(*last_listing_of(id), listings_) == listings_) continue;
    if (++count <= kListed) listed.push_back(id);
  }
  return listing_of(listed, count);
}

const Function& FunctionTable::listing_of(std::span<const SymbolId> listed, std::size_t count) {
  std::string listing;
  for (const SymbolId id : listed) listing += (listing.empty() ? "" : " | ") + of(id).name;
  if (count > kListed) listing += fmt::format(" | +{} more", count - kListed);

  bool is_new = false;
  return intern(std::move(listing), is_new);
}

std::uint64_t* FunctionTable::last_listing_of(SymbolId id) {
  if (listing_by_symbol_.empty()) listing_by_symbol_.resize(symbols_.size());
  if (listing_by_symbol_[id] == nullptr) {
    listing_by_symbol_[id] =
        &listing_by_name_[std::pmr::string(renamed(readable_name_of(id), origin_of(id)), &arena_)];
  }
  return listing_by_symbol_[id];
}

const Function* FunctionTable::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::span<const Frame> FunctionTable::frames_of(SymbolId id, const LineRow* row) {
  const Function& function = of(id);
  if (row != nullptr) return frames_of(function, *row);
  if (function.first_symbol == id) return {&function.as_frame, 1};
  const auto [frame, is_new] = frames_without_row_.try_emplace(id);
  if (is_new) frame->second = {&function, source_of(id)};
  return {&frame->second, 1};
}

std::span<const Frame> FunctionTable::frames_of(const Function& function, const LineRow& row) {
  std::vector<Frame>& frames = frames_[&row];
  if (!frames.empty()) return frames;
  SourceLine source = row.source;
  for (const InlinedCall* call = row.inlined; call != nullptr; call = call->outer) {
    frames.push_back({&callee_of(*call), std::exchange(source, call->site)});
  }
  frames.push_back({&function, source});
  return frames;
}

const Function& FunctionTable::callee_of(const InlinedCall& call) {
  const Function*& known = callees_[call.callee.data()];
  if (known != nullptr) return *known;
  const std::string readable = demangled(single_line(call.callee));
  bool is_new = false;
  Function& function = intern(renamed(readable, {{}, call.declared.file}), is_new);
  if (is_new && call.callee != readable && function.name == readable) {
    function.mangled_name = single_line(call.callee);
  }
  if (is_new) function.source = function.as_frame.source = call.declared;
  return *(known = &function);
}

const Function& FunctionTable::copies_of(const Function& callee) {
  bool is_new = false;
  Function& function = intern(callee.name + " (inlined)", is_new);
  function.source = callee.source;
  return function;
}

std::string FunctionTable::readable_name_of(SymbolId id) const {
  return demangled(single_line(symbols_[id].name));
}

std::string FunctionTable::renamed(std::string readable, const NameRules::Origin& origin) const {
  return rules_.changes_names() ? single_line(rules_.apply(std::move(readable), files_, origin))
                                : std::move(readable);
}

NameRules::Origin FunctionTable::origin_of(SymbolId id) const {
  const CodeDetails* details = symbols_[id].details;
  if (!rules_.makes_stable() || details == nullptr) return {};
  return {details->function, source_of(id).file};
}

Function& FunctionTable::intern(std::string name, bool& is_new) {
  const auto found = by_name_.find(name);
  is_new = found == by_name_.end();
  if (!is_new) return *found->second;

  Function& function = functions_.emplace_back();
  function.index = static_cast<std::uint32_t>(functions_.size() - 1);
  function.as_frame.function = &function;
  if (!is_plain_ascii(name)) function.escaped_name = printable(name);
  function.name = std::move(name);
  by_name_.emplace(function.name, &function);
  return function;
}

SourceLine FunctionTable::source_of(SymbolId id) const {
  const Symbol& symbol = symbols_[id];
  const SourceLine in_name = rules_.location_in(symbol.name);
  if (symbol.details == nullptr) return in_name;
  for (const auto& [offset, source, inlined] : symbol.details->lines) {
    if (source.file.empty() || inlined != nullptr) continue;
    if (in_name.file.empty()) return source;
    // Where a function's name ends and its file begins can be unclear: `GET /users /app/x.js`.
    if (in_name.file.ends_with(" " + std::string(source.file))) return {source.file, in_name.line};
    break;
  }
  return in_name;
}

}  // namespace jitfix
