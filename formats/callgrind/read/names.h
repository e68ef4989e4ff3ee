#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "callgrind/read/paged.h"

namespace jitfix::callgrind {

/// Objects, files and functions are numbered apart.
enum class NameKind : std::uint8_t { kObject, kFile, kFunction };

/// An index into Names; not the number that the profile writes in parentheses.
using NameId = std::uint32_t;
/// Stands for a name that the profile has not given. Its text is `???`.
inline constexpr NameId kNoName = 0;

template <typename Value>
using ByName = Paged<Value>;

struct Name {
  std::string_view text;
  std::optional<std::uint64_t> number;  ///< With name compression.
};

/// All the names of a profile: those that were read, and those that the rewrite adds.
class Names {
 public:
  Names() { unique("???"); }

  /// `(number) text`. Defining a number again with the same text gives the same name.
  NameId define(NameKind kind, std::uint64_t number, std::string_view text);
  /// `(number)`; kNoName if it has not been defined.
  NameId numbered(NameKind kind, std::uint64_t number) const {
    const Table& table = tables_[static_cast<std::size_t>(kind)];
    return number < kSmallNumbers ? table.by_small_number.at(static_cast<std::uint32_t>(number))
                                  : table.with_large_number(number);
  }
  /// A name without a number.
  NameId plain(NameKind kind, std::string_view text) { return intern(of(kind).plain, text); }
  /// A name for JIT code. It is never one that was read, as viewers tie a number to an object.
  NameId added(NameKind kind, std::string_view text) { return intern(of(kind).added, text); }
  /// A name that is distinct from all others.
  NameId unique(std::string_view text, std::optional<std::uint64_t> number = std::nullopt);

  /// It never moves or changes.
  const Name& operator[](NameId id) const { return names_.at(id); }
  NameId size() const { return size_; }

 private:
  /// Above this, huge numbers in a small file would allocate many pages.
  static constexpr std::uint64_t kSmallNumbers = 1 << 20;

  using ByText = std::pmr::unordered_map<std::string_view, NameId>;

  struct Table {
    explicit Table(std::pmr::memory_resource& arena) : plain(&arena), added(&arena) {}

    Paged<NameId> by_small_number;
    std::unordered_map<std::uint64_t, NameId> by_large_number;
    /// Names whose number was given to another, as happens in joined profiles.
    std::map<std::pair<std::uint64_t, std::string_view>, NameId> displaced;
    ByText plain;
    ByText added;

    NameId with_large_number(std::uint64_t number) const;
  };

  Table& of(NameKind kind) { return tables_[static_cast<std::size_t>(kind)]; }
  NameId intern(ByText& known, std::string_view text);

  std::pmr::monotonic_buffer_resource arena_;
  ByName<Name> names_;
  NameId size_ = 0;
  std::array<Table, 3> tables_ = {Table(arena_), Table(arena_), Table(arena_)};
};

}  // namespace jitfix::callgrind
