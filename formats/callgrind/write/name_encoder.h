#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "callgrind/read/block.h"

namespace jitfix::callgrind {

/// How each name is written in the output: in full, or as the number that a viewer knows it by.
class NameEncoder {
 public:
  /// `(NUMBER)`, in an array that can be copied whole.
  struct Reference {
    std::array<char, 23> text = {};
    std::uint8_t size = 0;
  };

  /// It keeps a list of its own, since the reader may be adding to the profile's meanwhile.
  void add_names(std::span<const Name* const> names);

  /// Viewers forget all numbers at the start of a part.
  void next_part() { ++part_; }
  /// For a block that is to be copied. False if a viewer would misread its numbers.
  bool note_definitions(const Block& block);
  /// Takes that note back, for a block that is not copied after all.
  void forget_definitions(const Block& block);

  /// Null if the name has to be spelled out.
  const Reference* reference_to(NameId name) {
    const Reference& reference = references_[name];
    return reference.size > 0 && defined_in_part_[name] == part_ ? &reference : nullptr;
  }
  /// For a name that has no number, or whose number may be unknown to a viewer.
  std::string spell_out(NameId id);

 private:
  /// Above the numbers of nearly all profiles, and yet small: KCachegrind allocates up to it.
  static constexpr std::uint64_t kFirstOwnNumber = 500'000;

  bool is_own_number(std::uint64_t number) const {
    return number - kFirstOwnNumber < is_own_.size() && is_own_[number - kFirstOwnNumber];
  }

  std::vector<const Name*> names_;
  bool uses_compression_ = false;
  std::unordered_set<std::uint64_t> high_numbers_;  ///< The profile's, from kFirstOwnNumber on.
  std::uint32_t part_ = 1;
  ByName<std::uint32_t> defined_in_part_;  ///< 0 if a viewer has never learnt the number.
  ByName<Reference> references_;
  ByName<std::uint64_t> own_number_;  ///< 0 unless jitfix chose one.
  std::vector<bool> is_own_;          ///< By number, from the first up to the latest.
};

}  // namespace jitfix::callgrind
