#pragma once

#include <cstdint>
#include <deque>
#include <memory_resource>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbolize/name_rules.h"
#include "symbolize/originals.h"
#include "symbolize/symbol.h"

namespace jitfix {

struct Function;

/// A function, and the place in its source that an instruction belongs to.
struct Frame {
  const Function* function = nullptr;
  SourceLine source = {};
  SourceLine declared = {};  ///< Where the function begins. Two of one name may lie in two files.

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison's 0 for a pointer.
  auto operator<=>(const Frame&) const = default;
};

/// One row of the rewritten profile. All symbols that end up with one name are one function.
struct Function {
  /// For viewers that demangle.
  const std::string& linker_name() const { return mangled_name.empty() ? name : mangled_name; }
  /// For text that may reach a terminal.
  const std::string& printable_name() const { return escaped_name.empty() ? name : escaped_name; }

  std::uint32_t index = 0;   ///< Dense, in order of first use.
  std::string name;          ///< Demangled, and free of line breaks.
  std::string mangled_name;  ///< Empty if it is the same as `name`.
  std::string escaped_name;  ///< Likewise.
  Frame as_frame;            ///< Without any position.
};

/// Makes the functions of one profile out of symbols, as they are first needed.
class FunctionTable {
 public:
  /// How many names a listing spells out.
  static constexpr std::size_t kListed = 3;

  explicit FunctionTable(const NameRules& rules, Originals* originals = nullptr,
                         bool shows_hidden_calls = false)
      : rules_(rules), originals_(originals), shows_hidden_calls_(shows_hidden_calls) {}

  /// Symbol ids refer to `symbols` from now on. Functions stay valid, and frames do not.
  void use(const SymbolTable& symbols);
  /// Gives a symbol without a name the name and the lines of `original`.
  void adopt(SymbolId id, const Symbol& original);
  /// The symbol with all that it has adopted.
  const Symbol& symbol(SymbolId id) const {
    const Symbol& listed = (*symbols_)[id];
    return listed.name.empty() ? known_->adopted.at(id) : listed;
  }

  const Function& of(SymbolId id);
  /// The name of `of(id)`, without the cost of making that function.
  std::string name_of(SymbolId id);
  /// Where the symbol's function begins in its source, as far as that is known.
  SourceLine declaration_of(SymbolId id) { return plain_frame_of(id).declared; }
  /// Returns the frames of a row of the symbol's line table, innermost first. The last frame is
  /// that of the symbol's function. Without a row, there is only that frame.
  std::span<const Frame> frames_of(SymbolId id, const LineRow* row);
  /// A lasting copy.
  std::span<const Frame> keep(const std::vector<Frame>& frames) {
    return *known_->kept.insert(frames).first;
  }

  /// For symbols of several functions, one that lists them: `NEWEST | OLDER | OLDEST | +N more`.
  const Function& listing_of(std::span<const SymbolId> newest_first);
  /// The listing of `count` functions, of which `listed` has a symbol for each of the newest.
  const Function& listing_of(std::span<const SymbolId> listed, std::size_t count);
  /// For viewers that know no inlining: a function of its own for the inlined copies of `callee`.
  const Function& copies_of(const Function& callee) { return intern(callee.name + " (inlined)"); }
  /// Among the functions that have been needed so far. Null if there is none.
  const Function* named(std::string_view name) const;
  bool changes_names() const { return rules_.changes_names(); }
  /// For formats in which a function's file is part of its identity.
  std::string_view comparable_file(std::string_view file) const {
    return rules_.makes_stable() ? known_->files.name_of(file) : file;
  }

 private:
  /// What has been worked out for one table of symbols.
  struct Known {
    StableFiles files;
    std::vector<const Function*> functions;                        ///< By symbol.
    std::vector<const Frame*> plain_frames;                        ///< By symbol.
    std::vector<std::vector<std::span<const Frame>>> frames = {};  ///< By symbol and row.
    std::deque<Frame> kept_plain_frames = {};
    std::unordered_map<SymbolId, Symbol> adopted = {};
    std::unordered_map<const char*, const Function*> callees = {};  ///< By where the name is kept.
    std::set<std::vector<Frame>> kept = {};
    /// A listing can have millions of symbols, most of which never need a Function. So names are
    /// told apart by their hashes, and each has the number of the last listing that counted it.
    std::unordered_map<std::size_t, std::uint64_t> last_listings_by_name = {};
    std::vector<std::uint64_t*> last_listings = {};  ///< By symbol.
  };

  std::uint64_t& last_listing_of_name(SymbolId id);
  std::string_view original_name(std::string_view given);
  SourceLine original_place(const SourceLine& generated);
  void note_original(std::string_view file, std::string_view script);
  std::string renamed(std::string_view given, const NameRules::Origin& origin);
  Function& intern(std::string name, std::string_view given = {});
  const Function& callee_of(const InlinedCall& call);
  const Frame& plain_frame_of(SymbolId id);
  SourceLine source_of(const Symbol& symbol);

  const NameRules& rules_;
  Originals* originals_;  ///< Null unless source maps are used.
  bool shows_hidden_calls_;
  const SymbolTable* symbols_ = nullptr;
  std::optional<Known> known_;
  std::pmr::monotonic_buffer_resource frame_arena_;
  std::uint64_t listings_ = 0;
  std::deque<Function> functions_;
  std::unordered_map<std::string_view, Function*> by_name_;
};

}  // namespace jitfix
