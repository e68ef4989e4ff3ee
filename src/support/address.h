#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace jitfix {

using Address = std::uint64_t;
using Cost = std::uint64_t;
using ProcessId = std::uint32_t;
using Nanoseconds = std::uint64_t;

/// Holds one past the last address, and the product of two costs.
__extension__ using Wide = unsigned __int128;

inline constexpr Address kLastAddress = std::numeric_limits<Address>::max();
inline constexpr Nanoseconds kForever = std::numeric_limits<Nanoseconds>::max();
inline constexpr Nanoseconds kSecond = 1'000'000'000;

/// A run of values with both ends included, so that it can reach the top of the address space.
/// The default is empty.
struct Extent {
  std::uint64_t first = kLastAddress;
  std::uint64_t last = 0;

  static constexpr Extent everything() { return {0, kLastAddress}; }

  constexpr bool empty() const { return first > last; }
  constexpr bool contains(std::uint64_t value) const { return first <= value && value <= last; }
  constexpr bool contains(const Extent& other) const {
    return contains(other.first) && contains(other.last);
  }
  constexpr bool overlaps(const Extent& other) const {
    return std::max(first, other.first) <= std::min(last, other.last);
  }
  constexpr void include(std::uint64_t value) {
    first = std::min(first, value);
    last = std::max(last, value);
  }
  constexpr void narrow_to(const Extent& other) {
    first = std::max(first, other.first);
    last = std::min(last, other.last);
  }
  bool operator==(const Extent&) const = default;
};

/// The `size` bytes at `start`; empty if there are none or they pass the top of the address space.
constexpr Extent extent_of(Address start, std::uint64_t size) {
  if (size == 0 || size - 1 > kLastAddress - start) return {};
  return {start, start + (size - 1)};
}

constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace jitfix
