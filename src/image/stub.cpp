#include "image/stub.h"

#include <algorithm>
#include <tuple>

namespace jitfix::image {
namespace {

constexpr std::uint64_t kSlotBytes = 4;
constexpr std::uint64_t kInSlot = 2;
/// OProfile's call graphs hold file offsets in 32 bits, and each lone function takes a section.
constexpr std::uint64_t kMostTrueBytes = 1 << 30;
constexpr std::size_t kMostTrueFunctions = 30'000;

}  // namespace

void Stub::add(const Answer& answer, Address address) {
  const Extent& home = answer.code;
  const auto [entry, is_new] = functions_.try_emplace(answer.function, Entry{home, {}});
  if (entry->second.home != home || !home.contains(address)) entry->second.home = {};
  const auto [slot, is_new_slot] = entry->second.slots.try_emplace(address);
  if (!is_new_slot) return;
  slot->second.source = answer.source();
  ++slot_count_;
}

std::vector<Stub::Placed> Stub::place(Layout layout) const {
  std::vector<Placed> order;
  for (const auto& [function, entry] : functions_) order.push_back({function, entry.home.first});
  std::sort(order.begin(), order.end(), [](const Placed& a, const Placed& b) {
    return std::tie(a.address, a.function->name) < std::tie(b.address, b.function->name);
  });

  Address next_packed = 0;
  Address free_from = (slot_count_ + 1) * kSlotBytes;
  std::uint64_t true_bytes = 0;
  std::size_t true_functions = 0;
  for (Placed& placed : order) {
    const Entry& entry = functions_.at(placed.function);
    const Address last = entry.slots.rbegin()->first;
    placed.is_packed = layout == Layout::kPacked || entry.home.empty() ||
                       placed.address < free_from || last > kLastAddress - kLargestGap ||
                       last - placed.address + true_bytes > kMostTrueBytes ||
                       true_functions == kMostTrueFunctions;
    if (placed.is_packed) {
      placed.address = next_packed;
      next_packed += entry.slots.size() * kSlotBytes;
    } else {
      free_from = last + 1;
      true_bytes += last - placed.address + kLargestGap;
      ++true_functions;
    }
  }
  std::stable_partition(order.begin(), order.end(),
                        [](const Placed& one) { return one.is_packed; });
  return order;
}

std::string Stub::build(Layout layout, std::string (*symbol_name)(const Function&)) {
  const std::vector<Placed> order = place(layout);
  std::vector<ImageFunction> images;
  for (const Placed& placed : order) {
    ImageFunction image{symbol_name(*placed.function), placed.address, 0, placed.function->source};
    for (auto& [address, slot] : functions_.at(placed.function).slots) {
      const std::uint64_t begin = placed.is_packed ? image.size : address - placed.address;
      slot.offset = begin + (placed.is_packed ? kInSlot : 0);
      image.size = begin + (placed.is_packed ? kSlotBytes : 1);
      image.lines.push_back({begin, slot.source});
    }
    images.push_back(std::move(image));
  }

  ElfFile file = write_elf(images, host_machine());
  for (std::size_t index = 0; index < order.size(); ++index) {
    functions_.at(order[index].function).file_offset = file.file_offsets[index];
    size_ = file.file_offsets[index] + images[index].size;
  }
  return std::move(file.bytes);
}

std::uint64_t Stub::file_offset(const Function& function, Address address) const {
  const Entry& entry = functions_.at(&function);
  return entry.file_offset + entry.slots.at(address).offset;
}

}  // namespace jitfix::image
