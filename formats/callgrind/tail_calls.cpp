#include "callgrind/tail_calls.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace jitfix::callgrind {
namespace {

constexpr Address kLongestInstruction = 15;

/// How often a jump was taken, from `2`, `2/5` or the manual's `5 2`.
std::uint64_t times_taken(std::string_view count) {
  return first_cost(count.substr(count.find_last_of(" \t") + 1));
}

class TailCallGraph {
 public:
  TailCallGraph(const Block& block, const std::vector<Stretch>& stretches, const Layout& layout,
                Placer& placer)
      : layout_(layout), placer_(placer), entry_(placer.entry()) {
    node_of(entry_);
    pieces_.reserve(stretches.size() + block.records.size());
    for (const Stretch& stretch : stretches) add_stretch(stretch);
    for (const Record& record : block.records) {
      if (record.kind == Record::Kind::kCall) add_call(record);
      if (record.is_jump()) add_jump(record);
    }
    std::stable_sort(pieces_.begin(), pieces_.end(), [](const Piece& a, const Piece& b) {
      return a.addresses.first < b.addresses.first;
    });
  }

  void add_fall_throughs() {
    if (!counts_executions() || pieces_.empty()) return;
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

  std::vector<TailCall> finish() {
    for (Node& node : nodes_) {
      std::stable_sort(node.out.begin(), node.out.end(), [&](std::size_t a, std::size_t b) {
        return edges_[a].call.count > edges_[b].call.count;
      });
    }
    search_from(0);
    adopt_orphans();
    for (const std::size_t node : finished_) {
      if (node != 0) share_out(nodes_[node]);
    }
    std::vector<TailCall> calls;
    for (Edge& edge : edges_) calls.push_back(std::move(edge.call));
    return calls;
  }

 private:
  enum class Visit : std::uint8_t { kNot, kUnderWay, kDone };

  struct Node {
    Sums inclusive;
    std::vector<std::size_t> out = {};
    std::vector<std::size_t> in = {};  ///< Only those that carry cost.
    bool is_jumped_to = false;
    Visit visit = Visit::kNot;
  };

  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
    TailCall call;
  };

  /// A stretch of cost lines, or the site of a call.
  struct Piece {
    Extent addresses;
    std::size_t node = 0;
    NameId file = kNoName;
    Position position{};  ///< Of its first line, as the input has it.
    const Stretch* stretch = nullptr;
  };

  bool counts_executions() const { return layout_.events.front() == "Ir"; }

  std::size_t node_of(const Spot& spot) {
    if (!nodes_.empty() && spot.owner.function == latest_.first) return latest_.second;
    const auto [found, is_new] = node_by_name_.try_emplace(spot.owner.function, nodes_.size());
    latest_ = *found;
    if (is_new) nodes_.push_back({Sums(layout_.events.size())});
    return found->second;
  }

  void add_stretch(const Stretch& stretch) {
    const std::size_t node = node_of(stretch.first);
    Position first = stretch.start;
    scan_position(stretch.lines.data(), layout_.columns, first);
    pieces_.push_back({stretch.addresses, node, stretch.first.file, first, &stretch});
    Sums& inclusive = nodes_[node].inclusive;
    if (inclusive.size() == 1) {
      inclusive.front() += stretch.main_cost;
    } else {
      add_cost_lines(stretch.lines, layout_.columns, inclusive);
    }
  }

  void add_call(const Record& call) {
    const std::size_t node = node_of(placer_.place(call.from, call.file));
    pieces_.push_back({call.addresses, node, call.file, call.from, nullptr});
    if (!call.text.empty()) scan_costs(call.text.data(), nodes_[node].inclusive);
  }

  Spot spot_in(const Piece& piece, Address address) {
    Position position = piece.position;
    position[0] = address;
    return placer_.place(position, piece.file);
  }

  /// How often the instruction at `address` ran. It is listed once for each basic block that it is
  /// in, and those lie in the pieces of one function around `near`.
  Cost executions(Address address, std::size_t near) const {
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

  void add_fall_through(std::size_t before, std::size_t after) {
    const Address from = pieces_[before].addresses.last;
    const Address to = pieces_[after].addresses.first;
    if (placer_.address_of({to}) == placer_.entry_address()) return;
    const auto less = [](Cost runs, std::uint64_t jumps) { return runs - std::min(runs, jumps); };
    const std::uint64_t count = std::min(less(executions(from, before), jumps_from_[from]),
                                         less(executions(to, after), jumps_to_[to]));
    if (count > 0) add_edge(spot_in(pieces_[before], from), spot_in(pieces_[after], to), count);
  }

  void add_jump(const Record& jump) {
    const std::uint64_t count = times_taken(jump.count);
    jumps_from_[jump.from[0]] += count;
    jumps_to_[jump.to[0]] += count;
    const Spot site = placer_.place(jump.from, jump.file);
    const Spot target = placer_.target_of(jump);
    if (leaves_function(jump, site, target) && count > 0) add_edge(site, target, count);
  }

  std::size_t add_edge(const Spot& site, const Spot& target, std::uint64_t count) {
    const std::size_t from = node_of(site);
    const std::size_t to = node_of(target);
    nodes_[from].out.push_back(edges_.size());
    nodes_[to].is_jumped_to = true;
    edges_.push_back({from, to, {site, target, count, std::vector<Cost>(layout_.events.size())}});
    return edges_.size() - 1;
  }

  /// Depth first, so that `finished_` lists callees before their callers.
  void search_from(std::size_t start) {
    std::vector<std::pair<std::size_t, std::size_t>> path = {{start, 0}};
    nodes_[start].visit = Visit::kUnderWay;
    while (!path.empty()) {
      auto& [node, next] = path.back();
      if (next == nodes_[node].out.size()) {
        nodes_[node].visit = Visit::kDone;
        finished_.push_back(node);
        path.pop_back();
        continue;
      }
      const std::size_t edge = nodes_[node].out[next++];
      Node& target = nodes_[edges_[edge].to];
      if (target.visit == Visit::kUnderWay || edges_[edge].to == 0) continue;
      target.in.push_back(edge);
      if (target.visit == Visit::kDone) continue;
      target.visit = Visit::kUnderWay;
      path.emplace_back(edges_[edge].to, 0);
    }
  }

  /// Those that nothing jumps to go first: they may lead to the others.
  void adopt_orphans() {
    for (const bool any : {false, true}) {
      for (std::size_t index = 0; index < pieces_.size(); ++index) {
        const Piece& lowest = pieces_[index];
        const Node& node = nodes_[lowest.node];
        if (node.visit != Visit::kNot || (node.is_jumped_to && !any)) continue;
        // callgrind_annotate takes the cost of a call with count 0 for the caller's own.
        const Address address = lowest.addresses.first;
        const Cost count = std::max<Cost>(counts_executions() ? executions(address, index) : 0, 1);
        const std::size_t edge = add_edge(entry_, spot_in(lowest, address), count);
        nodes_[lowest.node].in.push_back(edge);
        search_from(lowest.node);
      }
    }
  }

  void share_out(const Node& node) {
    Wide all_counts = 0;
    for (const std::size_t edge : node.in) all_counts += edges_[edge].call.count;
    for (std::size_t event = 0; event < node.inclusive.size(); ++event) {
      Wide counts_left = all_counts;
      auto cost_left = static_cast<Cost>(node.inclusive[event]);
      for (const std::size_t index : node.in) {
        Edge& edge = edges_[index];
        const auto share = static_cast<Cost>(Wide{cost_left} * edge.call.count / counts_left);
        edge.call.inclusive[event] = share;
        nodes_[edge.from].inclusive[event] += share;
        cost_left -= share;
        counts_left -= edge.call.count;
      }
    }
  }

  const Layout& layout_;
  Placer& placer_;
  Spot entry_;  ///< Its function is node 0.

  std::vector<Node> nodes_;
  std::unordered_map<NameId, std::size_t> node_by_name_;
  std::pair<NameId, std::size_t> latest_;
  std::vector<Edge> edges_;
  std::vector<Piece> pieces_;  ///< By first address.
  std::unordered_map<Address, std::uint64_t> jumps_from_;
  std::unordered_map<Address, std::uint64_t> jumps_to_;
  std::vector<std::size_t> finished_;
};

}  // namespace

std::vector<TailCall> infer_tail_calls(const Block& block, const std::vector<Stretch>& stretches,
                                       const Layout& layout, Placer& placer, bool jumps_recorded) {
  TailCallGraph graph(block, stretches, layout, placer);
  if (jumps_recorded) graph.add_fall_throughs();
  return graph.finish();
}

}  // namespace jitfix::callgrind
