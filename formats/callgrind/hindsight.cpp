#include "callgrind/hindsight.h"

#include <algorithm>

namespace jitfix::callgrind {
namespace {

/// No native function is taken to be longer than this.
constexpr Address kReach = 1 << 20;

Address beyond(Address address) { return address + std::min(kReach, kLastAddress - address); }

}  // namespace

void Hindsight::saw_call(const Identity& callee, Address target) {
  call_targets_[callee.object].include(target);
  call_targets_[callee.function].include(target);
}

void Hindsight::saw_unnamed_function(Address address, bool in_real_object) {
  if (map_.covers(address)) (in_real_object ? offsets_ : absolute_).insert(address);
}

Address Hindsight::ceiling_for(const Identity& identity, const Extent& addresses) {
  const Address entry = std::min(call_targets_[identity.function].first, addresses.first);
  return beyond(std::max(call_targets_[identity.object].last, entry));
}

Address Hindsight::native_ceiling(const Block& block) {
  const Address surely_native = beyond(call_targets_[block.identity.object].last);
  if (block.addresses.last <= surely_native ||
      !map_.covers_any({surely_native + 1, block.addresses.last})) {
    return kLastAddress;
  }
  const Address ceiling = ceiling_for(block.identity, block.addresses);
  ceilings_.push_back({block.identity, block.addresses, ceiling, std::nullopt});
  return ceiling;
}

void Hindsight::moved_hidden_line(Address address) {
  std::optional<Address>& lowest = ceilings_.back().lowest_moved;
  lowest = std::min(lowest.value_or(address), address);
}

bool Hindsight::is_offset(Address address) const {
  return offsets_.contains(address) && !absolute_.contains(address);
}

bool Hindsight::is_jit_caller(Address address) {
  return map_.covers(address) && callers_.emplace_back(address, !is_offset(address)).second;
}

bool Hindsight::answers_were_right() {
  const auto ceiling_holds = [&](const Answer& answer) {
    const Address ceiling = ceiling_for(answer.identity, answer.addresses);
    if (ceiling >= answer.ceiling) return !answer.lowest_moved || *answer.lowest_moved > ceiling;
    Extent overlooked = answer.addresses;
    overlooked.narrow_to({ceiling + 1, answer.ceiling});
    return !map_.covers_any(overlooked);
  };
  const auto caller_holds = [&](const auto& answer) {
    return answer.second != is_offset(answer.first);
  };
  return std::all_of(ceilings_.begin(), ceilings_.end(), ceiling_holds) &&
         std::all_of(callers_.begin(), callers_.end(), caller_holds);
}

}  // namespace jitfix::callgrind
