#include "callgrind/attribute/address_classifier.h"

#include <algorithm>

namespace jitfix::callgrind {
namespace {

/// No function is taken to be longer than this.
constexpr Address kFunctionReach = 1 << 20;

Address beyond(Address address) {
  return address + std::min(kFunctionReach, kLastAddress - address);
}
Address before(Address address) { return address - std::min(kFunctionReach, address); }

}  // namespace

void AddressClassifier::saw_unnamed_function(Address address, bool in_real_object) {
  (in_real_object ? offsets_ : absolute_).insert(address);
}

Address AddressClassifier::end_of_offsets() const {
  return native_call_targets_.empty() ? 0 : beyond(native_call_targets_.last);
}

Address AddressClassifier::lowest_jit_address(const Answer& question) {
  if (const auto entry = question.anonymous_entry) {
    // JIT code that lies among the offsets cannot be told from them, and is believed.
    return end_of_offsets() < before(*entry) ? end_of_offsets() : 0;
  }
  const Identity& identity = question.identity;
  const Address entry = std::min(call_targets_[identity.function].first, question.addresses.first);
  return beyond(std::max(call_targets_[identity.object].last, entry));
}

Extent AddressClassifier::jit_addresses(const Block& block,
                                        std::optional<Address> anonymous_entry) {
  // No later fact can change the answer outside these addresses.
  Extent doubtful = block.addresses;
  doubtful.narrow_to(anonymous_entry
                         ? Extent{0, before(*anonymous_entry)}
                         : Extent{beyond(call_targets_[block.identity.object].last), kLastAddress});
  if (!map_.covers_any(doubtful)) return anonymous_entry ? Extent::everything() : Extent{};

  Answer answer{block.identity, block.addresses, anonymous_entry};
  answer.lowest_jit_address = lowest_jit_address(answer);
  const auto key = std::tuple(block.identity.function, block.addresses.first, block.addresses.last,
                              answer.lowest_jit_address);
  doubted_ = &answers_.try_emplace(key, answer).first->second;
  return {answer.lowest_jit_address, kLastAddress};
}

bool AddressClassifier::is_offset(Address address) const {
  return offsets_.contains(address) && !absolute_.contains(address);
}

bool AddressClassifier::is_jit_caller(Address address) {
  return map_.covers(address) && callers_.emplace(address, !is_offset(address)).first->second;
}

bool AddressClassifier::answers_were_right() {
  const auto lines_hold = [&](const auto& entry) {
    const Answer& answer = entry.second;
    const Address lowest = lowest_jit_address(answer);
    if (lowest >= answer.lowest_jit_address) return answer.moved.first >= lowest;
    Extent overlooked = answer.addresses;
    overlooked.narrow_to({lowest, answer.lowest_jit_address - 1});
    return !map_.covers_any(overlooked);
  };
  const auto caller_holds = [&](const auto& answer) {
    return answer.second != is_offset(answer.first);
  };
  return std::all_of(answers_.begin(), answers_.end(), lines_hold) &&
         std::all_of(callers_.begin(), callers_.end(), caller_holds);
}

}  // namespace jitfix::callgrind
