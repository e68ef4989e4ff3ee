#pragma once

#include <memory_resource>

namespace jitfix {

/// Memory that is given back all at once.
class Arena : public std::pmr::monotonic_buffer_resource {
 public:
  /// A container that lasts as long as the arena. It is never destroyed, since that would visit
  /// each element for nothing. So the elements must own no other memory.
  template <typename Container>
  Container& make() {
    return *std::pmr::polymorphic_allocator<>(this).new_object<Container>();
  }
};

}  // namespace jitfix
