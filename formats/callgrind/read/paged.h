#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace jitfix::callgrind {

/// A value for every index, which starts as the default. It grows a page at a time and moves
/// nothing: a vector would touch three times the memory, and fresh memory is slow.
template <typename Value>
class Paged {
 public:
  Value& operator[](std::uint32_t index) {
    if (!has_page_of(index)) [[unlikely]] {
      add_page_of(index);
    }
    return (*pages_[index / kPageSize])[index % kPageSize];
  }

  const Value& at(std::uint32_t index) const {
    static constexpr Value kDefault{};
    return has_page_of(index) ? (*pages_[index / kPageSize])[index % kPageSize] : kDefault;
  }

 private:
  static constexpr std::uint32_t kPageSize = 256;
  using Page = std::array<Value, kPageSize>;

  bool has_page_of(std::uint32_t index) const {
    return index / kPageSize < pages_.size() && pages_[index / kPageSize];
  }

  [[gnu::noinline]] void add_page_of(std::uint32_t index) {
    if (index / kPageSize >= pages_.size()) pages_.resize(index / kPageSize + 1);
    pages_[index / kPageSize] = std::make_unique<Page>();
  }

  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace jitfix::callgrind
