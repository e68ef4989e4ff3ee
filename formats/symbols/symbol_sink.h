#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "support/diagnostics.h"
#include "symbolize/symbol.h"

namespace jitfix::symbols {

/// What the reader of one symbol file hands its entries to. It turns away those that are unusable,
/// and keeps count.
class SymbolSink {
 public:
  /// Whether a reader's positions are lines or byte offsets.
  enum class Unit { kLine, kByte };

  SymbolSink(SymbolTable& table, Diagnostics& diagnostics, std::string file, bool wants_code);

  /// Adds `symbol`, or skips it if it has no name or no extent. Returns whether it was added.
  bool add(Symbol symbol, Unit unit, std::uint64_t position);
  void skip(Unit unit, std::uint64_t position, std::string_view reason);
  /// Warns that the file is of no use from `position` on.
  void cut_off(std::uint64_t position);
  /// Drops the entries that `unwanted(n)` picks, counting from this file's first.
  template <typename Predicate>
  void take_back(Predicate unwanted) {
    table_.remove_if(first_, [&](SymbolId id) { return unwanted(id - first_); });
  }

  /// The latest symbol that starts at `start` and has not been unloaded, or null.
  Symbol* live_at(Address start);
  /// Ends the life of that symbol.
  void unload(Address start, Nanoseconds time);

  /// A lasting copy of a source file's name; equal names share it.
  std::string_view keep_file_name(std::string_view name);
  /// A lasting copy of machine code, or nothing if no one will need it.
  std::string_view keep_code(std::string_view bytes) {
    return wants_code_ ? table_.keep(bytes) : std::string_view();
  }
  const CodeDetails* keep(CodeDetails details) { return table_.keep(std::move(details)); }

  Symbol& operator[](std::size_t n) { return table_[first_ + static_cast<SymbolId>(n)]; }
  std::size_t added() const { return table_.size() - first_; }
  bool is_cut_off() const { return is_cut_off_; }
  std::uint64_t skipped() const { return skipped_; }
  /// Where the first skipped entry stands, and why it was skipped.
  const std::string& first_skipped() const { return first_skipped_; }

  const std::string& file() const { return file_; }
  Diagnostics& diagnostics() { return diagnostics_; }

 private:
  SymbolTable& table_;
  Diagnostics& diagnostics_;
  std::string file_;
  bool wants_code_;
  SymbolId first_;

  bool is_cut_off_ = false;
  std::uint64_t skipped_ = 0;
  std::uint64_t first_skipped_at_ = 0;
  std::string first_skipped_;
  std::unordered_set<std::string_view> file_names_;
  /// Built only when a file turns out to unload or move code.
  std::unordered_map<Address, SymbolId> live_;
  SymbolId indexed_;
};

}  // namespace jitfix::symbols
