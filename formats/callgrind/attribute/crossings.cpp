#include <algorithm>
#include <utility>
#include <vector>

#include "callgrind/attribute/tail_calls.h"

namespace jitfix::callgrind {
namespace {

using NodeId = TailCallGraph::NodeId;

constexpr Address kLongestInstruction = 15;

/// Addresses in rising order, each with how often a jump was taken.
using Jumps = std::vector<std::pair<Address, std::uint64_t>>;

Cost less_jumps(Cost executions, const Jumps& jumps, Address address) {
  auto jump = std::ranges::lower_bound(jumps, address, {}, &Jumps::value_type::first);
  for (; jump != jumps.end() && jump->first == address; ++jump) {
    executions -= std::min(executions, jump->second);
  }
  return executions;
}

class CrossingFinder {
 public:
  CrossingFinder(const Plan& plan, const Layout& layout, TailCallGraph& graph)
      : layout_(layout), entry_(plan.entry_column), graph_(graph) {
    pieces_.reserve(plan.stretches.size() + plan.transfers.size());
    jumps_from_.reserve(plan.transfers.size());
    jumps_to_.reserve(plan.transfers.size());
    for (const Stretch& stretch : plan.stretches) add_stretch(stretch);
    for (const Transfer& transfer : plan.transfers) {
      transfer.record->is_jump() ? add_jump(transfer) : add_call(transfer);
    }
    std::ranges::sort(jumps_from_);
    std::ranges::sort(jumps_to_);
    std::ranges::stable_sort(pieces_, {}, [](const Piece& piece) { return piece.addresses.first; });
  }

  void add_lowest_instructions() {
    for (std::size_t index = 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      const Address address = piece.addresses.first;
      if (index > 0 && pieces_[index - 1].node == piece.node) continue;
      if (!graph_.could_be_lowest(piece.node, address)) continue;
      graph_.add_lowest(piece.node, address, position_in(piece, address),
                        unexplained_arrivals(index));
    }
  }

  void add_fall_throughs() {
    std::size_t highest = 0;
    for (std::size_t index = 1; index < pieces_.size(); ++index) {
      const Piece& before = pieces_[highest];
      const Piece& after = pieces_[index];
      if (before.node != after.node &&
          after.addresses.first - before.addresses.last <= kLongestInstruction) {
        add_fall_through(highest, index);
      }
      if (after.addresses.last >= before.addresses.last) highest = index;
    }
  }

 private:
  /// A stretch of cost lines, or else the site of a call.
  struct Piece {
    Extent addresses;
    NodeId node = 0;
    const Stretch* stretch = nullptr;
    const Transfer* call = nullptr;
  };

  NodeId node_of(NameId function) {
    if (function != latest_.first) latest_ = {function, graph_.node_of(function)};
    return latest_.second;
  }

  void add_stretch(const Stretch& stretch) {
    const NodeId node = node_of(stretch.attribution.owner.function);
    pieces_.push_back({stretch.addresses, node, &stretch, nullptr});
    Sums& inclusive = graph_.inclusive_costs(node);
    if (layout_.events.size() == 1) {
      inclusive.front() += stretch.main_cost;
      return;
    }
    for_each_cost_line(stretch.lines, layout_.columns, {},
                       [&](const Position& /*position*/, std::string_view costs) {
                         add_and_grow(costs, inclusive);
                       });
  }

  void add_call(const Transfer& call) {
    const NodeId node = node_of(call.site.owner.function);
    const std::string_view costs = call.record->text;
    pieces_.push_back({call.record->addresses, node, nullptr, &call});
    add_and_grow(costs, graph_.inclusive_costs(node));
  }

  void add_jump(const Transfer& jump) {
    const std::uint64_t count = jump.record->times_taken();
    jumps_from_.emplace_back(jump.record->from[0], count);
    jumps_to_.emplace_back(jump.record->to[0], count);
    if (jump.crosses() && count > 0) graph_.add_crossing(jump.site, jump.target, count);
  }

  OutputPosition position_in(const Piece& piece, Address address) {
    if (piece.call != nullptr) return piece.call->site;
    Position position = piece.stretch->start;
    scan_position(piece.stretch->lines.data(), layout_.columns, position);
    position[0] = address;
    return piece.stretch->attribution.position_of(position, layout_);
  }

  /// How often the instruction at `address` ran; 0 if that was not counted. It is listed once for
  /// each basic block that it is in, and those lie in the pieces of one function around `near`.
  Cost executions(Address address, std::size_t near) const {
    if (layout_.events.front() != "Ir") return 0;
    std::size_t index = near;
    while (index > 0 && pieces_[index - 1].node == pieces_[near].node) --index;
    Cost count = 0;
    for (; index < pieces_.size() && pieces_[index].addresses.first <= address; ++index) {
      const Stretch* stretch = pieces_[index].stretch;
      if (stretch == nullptr || !stretch->addresses.contains(address)) continue;
      for_each_cost_line(stretch->lines, layout_.columns, stretch->start,
                         [&](const Position& position, std::string_view costs) {
                           if (position[0] == address) count += first_cost(costs);
                         });
    }
    return count;
  }

  /// How often the lowest instruction of a piece was reached otherwise than by a recorded jump.
  Cost unexplained_arrivals(std::size_t piece) const {
    const Address address = pieces_[piece].addresses.first;
    return less_jumps(executions(address, piece), jumps_to_, address);
  }

  void add_fall_through(std::size_t before, std::size_t after) {
    const Address from = pieces_[before].addresses.last;
    const Address to = pieces_[after].addresses.first;
    // There, calls arrive too. So nothing tells a fall-through from a return that lies before it.
    if (to == entry_) return;
    const Cost count = std::min(less_jumps(executions(from, before), jumps_from_, from),
                                unexplained_arrivals(after));
    if (count == 0) return;
    graph_.add_crossing(position_in(pieces_[before], from), position_in(pieces_[after], to), count);
  }

  const Layout& layout_;
  std::uint64_t entry_;
  TailCallGraph& graph_;

  std::pair<std::optional<NameId>, NodeId> latest_;
  std::vector<Piece> pieces_;  ///< By first address.
  Jumps jumps_from_;
  Jumps jumps_to_;
};

}  // namespace

void find_crossings(const Plan& plan, const Layout& layout, bool jumps_recorded,
                    TailCallGraph& graph) {
  CrossingFinder finder(plan, layout, graph);
  finder.add_lowest_instructions();
  if (jumps_recorded) finder.add_fall_throughs();
}

}  // namespace jitfix::callgrind
