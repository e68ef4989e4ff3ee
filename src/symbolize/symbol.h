#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"

namespace jitfix {

/// A place in a source file. An empty file or line 0 is unknown.
struct SourceLine {
  std::string_view file;
  std::uint32_t line = 0;
  /// From 1, in UTF-16 units. Only source maps need it, so a Frame has none.
  std::uint32_t column = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison's 0 for a pointer.
  auto operator<=>(const SourceLine&) const = default;
};

/// A call whose callee's code stands in its place.
struct InlinedCall {
  std::string_view callee;
  SourceLine declared;                 ///< Where the callee begins.
  SourceLine site;                     ///< In the caller.
  const InlinedCall* outer = nullptr;  ///< Null if the caller is the function that was compiled.
};

/// The source of the instructions from `offset` up to the next row's.
struct LineRow {
  std::uint64_t offset = 0;
  SourceLine source;
  const InlinedCall* inlined = nullptr;  ///< The innermost, in whose callee `source` lies.
  const InlinedCall* hidden = nullptr;   ///< What `inlined` was before `hide_inlining`.
};

/// What the richer symbol files know of a piece of code besides its name.
struct CodeDetails {
  std::vector<LineRow> lines;  ///< By rising offset from the symbol's start.
  std::string_view bytes;
  std::uint16_t machine = 0;        ///< The ELF machine that `bytes` are for.
  std::string_view unwinding = {};  ///< Its `.eh_frame`.
  std::string_view function = {};   ///< In the source, where the symbol is a trace through one.
  Extent inherited_from = {};       ///< For a symbol without a name: where its code lay before.
};

/// One piece of code that a JIT made: where it lay, and when. It has no name if its process has
/// moved it without having loaded it; only the Resolver can tell what that process had inherited.
struct Symbol {
  Extent extent;
  std::string_view name;
  Nanoseconds loaded = 0;  ///< 0 when the symbol file has no times.
  Nanoseconds unloaded = kForever;
  const CodeDetails* details = nullptr;
  ProcessId process = 0;   ///< As its file says; 0 if that does not.
  std::uint32_t file = 0;  ///< Among the table's files.
  /// If this is after `loaded`, the load was at an unknown moment between the two.
  Nanoseconds loaded_by = 0;

  bool has_lines() const { return details != nullptr && !details->lines.empty(); }

  struct Row {
    const LineRow* row = nullptr;  ///< Null where the line table says nothing.
    Extent extent;
  };
  /// The row of the line table that holds `address`.
  Row row_at(Address address) const;
};

/// What is known of a symbol file as a whole.
struct SymbolFile {
  /// Most JITs log code before it runs, or at the same moment.
  static constexpr Nanoseconds kUsualLogDelay = kSecond / 1000;

  std::string name;
  ProcessId stated_process = 0;  ///< In its header, or else in its name.
  ProcessId process_in_name = 0;
  /// If it is cut off: the time up to which it is whole, or 0 if it has no times.
  std::optional<Nanoseconds> cut_off_at = std::nullopt;
  /// On its own clock, when it was opened: an instant, or an interval before its first load.
  Extent opened_at = {};
  /// Whether its times count from a moment that it does not give.
  bool has_own_clock = false;
  /// How long code may have run before the file's writer logs it.
  Nanoseconds log_delay = kUsualLogDelay;
};

/// A symbol's place in its table. A higher id is a newer symbol.
using SymbolId = std::uint32_t;

struct LoggedScript {
  std::vector<std::string_view> texts;  ///< Each version that ran.
  bool has_line_offset = false;         ///< Whether its first line does not count as line 1.
};

/// Symbols in the order they were read, and the owner of all that they point to.
class SymbolTable {
 public:
  void add(const Symbol& symbol);
  /// A copy that lives as long as the table.
  std::string_view keep(std::string_view bytes);
  CodeDetails* keep(CodeDetails details) { return &details_.emplace_back(std::move(details)); }
  /// An Error if that nests calls deeper than the limit.
  const InlinedCall* keep(const InlinedCall& call);
  /// By a script's name, where a symbol file has the scripts and they were asked for.
  std::map<std::string_view, LoggedScript>& scripts() { return scripts_; }
  const auto& scripts() const { return scripts_; }
  /// Gives inlined instructions the position of their outermost call.
  void hide_inlining();
  /// Readers may add rows in any order, and until their file ends.
  void sort_lines();

  Symbol& operator[](SymbolId id) { return symbols_[id]; }
  const Symbol& operator[](SymbolId id) const { return symbols_[id]; }
  const SymbolFile& file_of(const Symbol& symbol) const { return files_[symbol.file]; }
  std::vector<SymbolFile>& files() { return files_; }
  const std::vector<SymbolFile>& files() const { return files_; }
  SymbolId size() const { return static_cast<SymbolId>(symbols_.size()); }
  auto begin() { return symbols_.begin(); }
  auto end() { return symbols_.end(); }
  auto begin() const { return symbols_.begin(); }
  auto end() const { return symbols_.end(); }

  template <typename Predicate>
  void forget_if(Predicate is_unwanted) {
    std::erase_if(symbols_, is_unwanted);
  }
  void forget_from(SymbolId first) { symbols_.resize(first); }

 private:
  std::pmr::monotonic_buffer_resource arena_;
  std::deque<CodeDetails> details_;
  std::deque<InlinedCall> calls_;
  std::deque<Symbol> symbols_;
  std::vector<SymbolFile> files_;
  std::map<std::string_view, LoggedScript> scripts_;
};

}  // namespace jitfix
