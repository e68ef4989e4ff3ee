#include "perf/data/address_space.h"

namespace jitfix::perf {
namespace {

template <typename Map>
Map& own_copy(std::shared_ptr<Map>& map) {
  if (map.use_count() > 1) map = std::make_shared<Map>(*map);
  return *map;
}

}  // namespace

void AddressSpace::inherit(const AddressSpace& parent) {
  *this = AddressSpace(*recent_);
  contents_ = parent.contents_;
  pieces_ = parent.pieces_;
}

std::optional<Content> AddressSpace::content_at(Address address) const {
  const auto found = contents_->find({address, address});
  return found ? std::optional(found->second) : std::nullopt;
}

bool AddressSpace::set_content(const Extent& extent, Content content) {
  own_copy(contents_).set(extent, content);
  newly_mapped.include(extent.first);
  newly_mapped.include(extent.last);
  return set_piece(extent, std::nullopt);
}

bool AddressSpace::set_piece(const Extent& extent, const std::optional<MappedPiece>& piece) {
  Extent changed = extent;
  if (const auto cut = piece_at(extent.first)) changed.first = cut->first.first;
  if (const auto cut = piece_at(extent.last)) changed.last = cut->first.last;
  if (piece) {
    own_copy(pieces_).set(extent, *piece);
  } else if (pieces_->find(extent)) {
    own_copy(pieces_).erase(extent);
  }
  return unsettle(changed);
}

const Settled& AddressSpace::settle(Address address, Use use, const Settled& settled) {
  const Settled& kept = settled_[{address, use}] = settled;
  recent_->slot_of(address) = {address, owner_of(use), kept.times, &kept};
  return kept;
}

const Settled* AddressSpace::settled_earlier(Address address, Use use, const Extent& times) {
  const auto found = settled_.find({address, use});
  if (found == settled_.end() || !found->second.times.contains(times)) return nullptr;
  recent_->slot_of(address) = {address, owner_of(use), found->second.times, &found->second};
  return &found->second;
}

bool AddressSpace::unsettle(const Extent& extent) {
  const std::size_t before = settled_.size();
  auto entry = settled_.lower_bound({extent.first, Use::kInstruction});
  for (; entry != settled_.end() && entry->first.first <= extent.last;
       entry = settled_.erase(entry)) {
    RecentAddresses::Slot& slot = recent_->slot_of(entry->first.first);
    if (slot.settled == &entry->second) slot = {};
  }
  return settled_.size() != before;
}

}  // namespace jitfix::perf
