#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/arena.h"
#include "symbolize/name_rules.h"
#include "symbolize/symbol.h"

namespace jitfix {

struct Function;

/// A function, and the place in its source that an instruction belongs to.
struct Frame {
  const Function* function = nullptr;
  SourceLine source;

  bool operator==(const Frame&) const = default;
};

/// One row of the rewritten profile. All symbols that end up with one name are one function.
struct Function {
  /// For viewers that demangle.
  const std::string& linker_name() const { return mangled_name.empty() ? name : mangled_name; }
  /// For text that may reach a terminal.
  const std::string& printable_name() const { return escaped_name.empty() ? name : escaped_name; }

  std::uint32_t index = 0;   ///< Dense, in order of first use.
  std::string name;          ///< Demangled, and free of line breaks.
  std::string mangled_name;  ///< These two may be empty where they would be the same.
  std::string escaped_name;
  std::optional<SymbolId> first_symbol;
  SourceLine source;  ///< That symbol's.
  Frame as_frame;     ///< For instructions that have no source of their own.
};

/// Makes the functions of one profile out of symbols, as they are first needed.
class FunctionTable {
 public:
  /// How many names a listing spells out.
  static constexpr std::size_t kListed = 3;

  FunctionTable(const SymbolTable& symbols, const NameRules& rules);

  const Function& of(SymbolId id);
  /// For symbols of several functions, one that lists them: `NEWEST | OLDER | OLDEST | +N more`.
  const Function& listing_of(std::span<const SymbolId> newest_first);
  /// The same for `count` functions, of which the first are known.
  const Function& listing_of(std::span<const SymbolId> listed, std::size_t count);

  /// The same for a row of any symbol of `function`.
  std::span<const Frame> frames_of(const Function& function, const LineRow& row);
  /// For viewers that know no inlining: a function of its own for the inlined copies of `callee`.
  const Function& copies_of(const Function& callee);
  /// Among those that have been needed so far.
  const Function* named(std::string_view name) const;
  /// For formats in which a function's file is part of its identity.
  std::string_view comparable_file(std::string_view file) const {
    return rules_.makes_stable() ? files_.name_of(file) : file;
  }
  /// The frames of a row of the symbol's line table, innermost first.
  std::span<const Frame> frames_of(SymbolId id, const LineRow* row);

 private:
  using ByName = std::pmr::unordered_map<std::string_view, Function*>;

  std::string readable_name_of(SymbolId id) const;
  std::string renamed(std::string readable, const NameRules::Origin& origin) const;
  NameRules::Origin origin_of(SymbolId id) const;
  Function& intern(std::string name, bool& is_new);
  const Function& callee_of(const InlinedCall& call);
  SourceLine source_of(SymbolId id) const;
  std::uint64_t* last_listing_of(SymbolId id);

  const SymbolTable& symbols_;
  const NameRules& rules_;
  StableFiles files_;
  Arena arena_;
  std::pmr::deque<Function> functions_{&arena_};
  ByName& by_name_ = arena_.make<ByName>();
  std::vector<const Function*> by_symbol_;
  std::unordered_map<SymbolId, Frame> frames_without_row_;
  std::unordered_map<const LineRow*, std::vector<Frame>> frames_;
  std::unordered_map<const char*, const Function*> callees_;  ///< By where the name is kept.

  /// The last listing that each name was counted in. A listing can have millions of symbols, most
  /// of which never need a Function.
  std::pmr::unordered_map<std::pmr::string, std::uint64_t> listing_by_name_{&arena_};
  std::vector<std::uint64_t*> listing_by_symbol_;
  std::uint64_t listings_ = 0;
};

}  // namespace jitfix
