#include "callgrind/read/names.h"

#include <utility>

namespace jitfix::callgrind {

NameId Names::define(NameKind kind, std::uint64_t number, std::string_view text) {
  Table& table = of(kind);
  NameId& id = number < kSmallNumbers ? table.by_small_number[static_cast<std::uint32_t>(number)]
                                      : table.by_large_number[number];
  if (id != kNoName && names_[id].text == text) return id;
  if (id != kNoName) {
    table.displaced.emplace(std::pair(number, names_[id].text), id);
  }
  const auto earlier = table.displaced.find({number, text});
  id = earlier != table.displaced.end() ? earlier->second : unique(text, number);
  return id;
}

NameId Names::Table::with_large_number(std::uint64_t number) const {
  const auto found = by_large_number.find(number);
  return found == by_large_number.end() ? kNoName : found->second;
}

NameId Names::unique(std::string_view text, std::optional<std::uint64_t> number) {
  auto* copy = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  names_[size_] = {{copy, text.copy(copy, text.size())}, number};
  return size_++;
}

NameId Names::intern(ByText& known, std::string_view text) {
  const auto found = known.find(text);
  if (found != known.end()) return found->second;
  const NameId id = unique(text);
  known.emplace(names_[id].text, id);
  return id;
}

}  // namespace jitfix::callgrind
