#include "image/mirror_layout.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

namespace jitfix::image {
namespace {

constexpr std::uint64_t kAlignment = 64;
/// Code that is further apart does not call across directly.
constexpr std::uint64_t kLargestDistance = std::uint64_t{256} << 20;
/// Holes cost nothing, until someone copies the file with a tool that fills them.
constexpr std::uint64_t kLargestFile = std::uint64_t{1} << 30;

template <typename Item>
using MinHeap = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

/// Gives each of `members`, which come by address, the first copy of `region` that has room for it.
/// Returns how many copies that takes.
std::uint64_t place_in_copies(std::span<const Extent> pieces, std::span<const std::size_t> members,
                              const Extent& region, MirrorLayout& layout) {
  const std::uint64_t stride =
      align_up(std::min(region.last - region.first, kLargestFile) + 1 + kAlignment, kAlignment);
  const std::uint64_t affordable = (kLargestFile - layout.size) / stride;
  MinHeap<std::uint64_t> free;
  MinHeap<std::pair<Address, std::uint64_t>> taken_until;
  std::uint64_t copies = 0;
  for (const std::size_t member : members) {
    const Extent& piece = pieces[member];
    for (; !taken_until.empty() && taken_until.top().first < piece.first; taken_until.pop()) {
      free.push(taken_until.top().second);
    }
    if (free.empty()) free.push(copies++);
    const std::uint64_t copy = free.top();
    free.pop();
    taken_until.emplace(piece.last, copy);
    if (copy < affordable) {
      layout.offsets[member] = layout.size + copy * stride + (piece.first - region.first);
    }
  }
  layout.size += std::min(copies, affordable) * stride;
  return copies;
}

}  // namespace

MirrorLayout mirror(std::span<const Extent> pieces) {
  std::vector<std::size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return pieces[index].first; });
  MirrorLayout layout;
  layout.offsets.resize(pieces.size());
  for (auto first = order.begin(); first != order.end();) {
    Extent region{pieces[*first].first / kAlignment * kAlignment, pieces[*first].last};
    auto next = first;
    for (; next != order.end() &&
           pieces[*next].first - std::min(pieces[*next].first, region.last) <= kLargestDistance;
         ++next) {
      region.include(pieces[*next].last);
    }
    const std::uint64_t copies = place_in_copies(pieces, {first, next}, region, layout);
    if (first == order.begin() && next == order.end() && copies == 1 && layout.size > 0) {
      layout.origin = region.first;
    }
    first = next;
  }
  return layout;
}

}  // namespace jitfix::image
