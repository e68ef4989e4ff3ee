#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace jitfix::callgrind {

/// Objects, files and functions are numbered apart.
enum class NameKind : std::uint8_t { kObject, kFile, kFunction };

/// An index into Names; not the number that the profile writes in parentheses.
using NameId = std::uint32_t;
/// Stands for a name that the profile has not given. Its text is `???`.
inline constexpr NameId kNoName = 0;

struct Name {
  std::string_view text;
  std::optional<std::uint64_t> number;  ///< With name compression.
};

/// All the names of a profile: those that were read, and those that the rewrite adds.
class Names {
 public:
  Names() { names_.push_back({"???", std::nullopt}); }

  /// `(number) text`. Defining a number again with the same text gives the same name.
  NameId define(NameKind kind, std::uint64_t number, std::string_view text);
  /// `(number)`; kNoName if it has not been defined.
  NameId numbered(NameKind kind, std::uint64_t number) const {
    const Table& table = tables_[static_cast<std::size_t>(kind)];
    return number < table.by_small_number.size() ? table.by_small_number[number]
                                                 : table.with_large_number(number);
  }
  /// A name without a number.
  NameId plain(NameKind kind, std::string_view text) { return intern(of(kind).plain, text); }
  /// A name for JIT code. It is never one that was read, as viewers tie a number to an object.
  NameId added(NameKind kind, std::string_view text) { return intern(of(kind).added, text); }
  /// A name that is distinct from all others.
  NameId unique(std::string_view text, std::optional<std::uint64_t> number = std::nullopt);

  Name operator[](NameId id) const { return names_[id]; }
  /// Those from `first` on. Their texts never move.
  std::span<const Name> since(std::size_t first) const { return std::span(names_).subspan(first); }

 private:
  using ByText = std::unordered_map<std::string_view, NameId>;

  struct Table {
    std::vector<NameId> by_small_number;
    std::unordered_map<std::uint64_t, NameId> by_large_number;
    /// Names whose number was given to another, as happens in joined profiles.
    std::map<std::pair<std::uint64_t, std::string_view>, NameId> displaced;
    ByText plain;
    ByText added;

    NameId with_large_number(std::uint64_t number) const;
  };

  Table& of(NameKind kind) { return tables_[static_cast<std::size_t>(kind)]; }
  NameId intern(ByText& known, std::string_view text);

  std::pmr::monotonic_buffer_resource texts_;
  std::vector<Name> names_;
  std::array<Table, 3> tables_;
};

/// A value for every name, which grows with the names.
template <typename Value>
class ByName {
 public:
  Value& operator[](NameId id) {
    if (id >= size_) [[unlikely]] {
      make_room_for(id);
    }
    return values_[id];
  }

  Value at(NameId id) const { return id < size_ ? values_[id] : Value{}; }
  /// For a name that has a value.
  const Value& operator[](NameId id) const { return values_[id]; }

 private:
  [[gnu::noinline]] void make_room_for(NameId id) {
    size_ = std::size_t{id} + id / 2 + 1;
    values_.resize(size_);
  }

  std::vector<Value> values_;
  std::size_t size_ = 0;  ///< Asking the vector would take a division.
};

}  // namespace jitfix::callgrind
