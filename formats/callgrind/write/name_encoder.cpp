#include "callgrind/write/name_encoder.h"

#include <fmt/format.h>

#include <utility>

namespace jitfix::callgrind {

void NameEncoder::add_names(std::span<const Name* const> names) {
  names_.insert(names_.end(), names.begin(), names.end());
  for (const Name* name : names) {
    uses_compression_ = uses_compression_ || name->number;
    if (name->number >= kFirstOwnNumber) high_numbers_.insert(*name->number);
  }
}

bool NameEncoder::note_definitions(const Block& block) {
  bool allowed = true;
  for (const Mention& mention : block.mentions) {
    std::uint32_t& part = defined_in_part_[mention.name];
    if (mention.defines) part = part_;
    if (part == 0 || is_own_number(mention.number)) allowed = false;
  }
  return allowed;
}

void NameEncoder::forget_definitions(const Block& block) {
  for (const Mention& mention : block.mentions) {
    if (mention.defines) defined_in_part_[mention.name] = 0;
  }
}

std::string NameEncoder::spell_out(NameId id) {
  const Name& name = *names_[id];
  std::uint64_t& own_number = own_number_[id];
  // A name that begins with a parenthesis could be mistaken for a number.
  const bool wants_number = uses_compression_ || name.text.starts_with('(');
  const bool lacks_number = name.number ? is_own_number(*name.number) : wants_number;
  if (own_number == 0 && lacks_number && id != kNoName && !name.text.empty()) {
    while (high_numbers_.contains(kFirstOwnNumber + is_own_.size())) is_own_.push_back(false);
    own_number = kFirstOwnNumber + is_own_.size();
    is_own_.push_back(true);
    defined_in_part_[id] = 0;
  }
  if (own_number == 0 && !name.number) return std::string(name.text);

  std::string text = fmt::format("({})", own_number != 0 ? own_number : *name.number);
  Reference& reference = references_[id];
  reference.size = static_cast<std::uint8_t>(text.copy(reference.text.data(), text.size()));
  if (std::exchange(defined_in_part_[id], part_) != part_) text.append(" ").append(name.text);
  return text;
}

}  // namespace jitfix::callgrind
