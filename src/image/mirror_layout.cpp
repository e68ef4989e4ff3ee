#include "image/mirror_layout.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

namespace jitfix::image {
namespace {

/// Code that is further apart does not call across directly.
constexpr std::uint64_t kLargestDistance = std::uint64_t{256} << 20;

template <typename Item>
using MinHeap = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

}  // namespace

std::vector<MirrorCopy> mirror(std::span<const Extent> pieces) {
  std::vector<std::size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return pieces[index].first; });
  std::vector<MirrorCopy> copies;
  MinHeap<std::size_t> free;
  MinHeap<std::pair<Address, std::size_t>> taken_until;
  Address reached = 0;
  for (const std::size_t member : order) {
    const Extent& piece = pieces[member];
    for (; !taken_until.empty() && taken_until.top().first < piece.first; taken_until.pop()) {
      free.push(taken_until.top().second);
    }
    if (piece.first - std::min(piece.first, reached) > kLargestDistance) free = {};
    reached = std::max(reached, piece.last);
    if (free.empty()) {
      free.push(copies.size());
      copies.emplace_back();
    }
    MirrorCopy& copy = copies[free.top()];
    copy.extent = {std::min(copy.extent.first, piece.first), piece.last};
    copy.members.push_back(member);
    taken_until.emplace(piece.last, free.top());
    free.pop();
  }
  return copies;
}

}  // namespace jitfix::image
