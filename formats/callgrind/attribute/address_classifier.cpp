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

Address AddressClassifier::lowest_jit_address(const Guess& guess) const {
  if (const auto entry = guess.anonymous_entry) {
    // JIT code that lies among the offsets cannot be told from them, and is believed.
    return end_of_offsets() < before(*entry) ? end_of_offsets() : 0;
  }
  const Address entry =
      std::min(call_targets_.at(guess.identity.function).first, guess.addresses.first);
  return beyond(std::max(call_targets_.at(guess.identity.object).last, entry));
}

AddressClassifier::Guess AddressClassifier::guess(const Block& block,
                                                  std::optional<Address> anonymous_entry) const {
  // No later fact can change the answer outside these addresses.
  Extent doubtful = block.addresses;
  doubtful.narrow_to(
      anonymous_entry ? Extent{0, before(*anonymous_entry)}
                      : Extent{beyond(call_targets_.at(block.identity.object).last), kLastAddress});
  Guess guess{block.identity, block.addresses, anonymous_entry,
              anonymous_entry ? Extent::everything() : Extent{}, map_.covers_any(doubtful)};
  if (guess.is_doubtful) guess.jit_addresses = {lowest_jit_address(guess), kLastAddress};
  return guess;
}

void AddressClassifier::rely_on(const Guess& guess, const Extent& moved) {
  if (!guess.is_doubtful) return;
  const auto key = std::tuple(guess.identity.function, guess.addresses.first, guess.addresses.last,
                              guess.jit_addresses.first);
  Guess& kept = guesses_.try_emplace(key, guess).first->second;
  if (!moved.empty()) kept.moved.include(moved.first);
}

bool AddressClassifier::is_offset(Address address) const {
  return offsets_.contains(address) && !absolute_.contains(address);
}

bool AddressClassifier::decide_on_caller(Address address) {
  return map_.covers(address) && callers_.emplace(address, !is_offset(address)).first->second;
}

bool AddressClassifier::guesses_were_right() const {
  const auto lines_hold = [&](const auto& entry) {
    const Guess& guess = entry.second;
    const Address lowest = lowest_jit_address(guess);
    if (lowest >= guess.jit_addresses.first) return guess.moved.first >= lowest;
    Extent overlooked = guess.addresses;
    overlooked.narrow_to({lowest, guess.jit_addresses.first - 1});
    return !map_.covers_any(overlooked);
  };
  const auto caller_holds = [&](const auto& answer) {
    return answer.second != is_offset(answer.first);
  };
  return std::all_of(guesses_.begin(), guesses_.end(), lines_hold) &&
         std::all_of(callers_.begin(), callers_.end(), caller_holds);
}

}  // namespace jitfix::callgrind
