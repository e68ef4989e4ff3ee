#pragma once

#include <string_view>
#include <utility>

#include "symbolize/coverage.h"
#include "symbolize/memory_map.h"
#include "symbolize/resolver.h"

namespace jitfix {

/// What the profile says of the memory that a frame lies in.
enum class MemoryKind { kAnonymous, kMayBeNative };

inline MemoryKind memory_of(std::string_view object) {
  return has_no_image(object) ? MemoryKind::kAnonymous : MemoryKind::kMayBeNative;
}

/// Names the frames of one stack, innermost first, and books the stack's cost once: to the
/// innermost frame that is run-time code.
class StackWalk {
 public:
  StackWalk(Resolver& resolver, Coverage& coverage, Cost cost)
      : resolver_(&resolver), coverage_(&coverage), cost_(cost) {}

  Answer name(const Query& frame, MemoryKind memory = MemoryKind::kAnonymous) {
    const Answer answer = resolver_->symbolize(frame);
    if (answer || memory == MemoryKind::kAnonymous) add(answer, frame.address);
    return answer;
  }

  /// For a frame whose answer is known from an earlier stack.
  void add(const Verdict& verdict, Address address) {
    if (verdict) coverage_->add_mention();
    if (!std::exchange(is_booked_, true)) coverage_->add(verdict, address, cost_);
  }

  /// For a frame of run-time code that has no address, but at most an offset into `object`.
  void add_unplaced(std::string_view object) {
    if (!std::exchange(is_booked_, true)) coverage_->add_unplaced(std::string(object), cost_);
  }

  bool is_booked() const { return is_booked_; }

 private:
  Resolver* resolver_;
  Coverage* coverage_;
  Cost cost_;
  bool is_booked_ = false;
};

}  // namespace jitfix
