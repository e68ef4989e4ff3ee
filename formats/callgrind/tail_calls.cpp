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
  TailCallGraph(const Block& block, const Layout& layout, Placer& placer)
      : block_(block), layout_(layout), placer_(placer), entry_(placer.entry()) {
    node_of(entry_);
    for (const Record& record : block.records) add(record);
    merge_instructions();
  }

  void add_fall_throughs() {
    if (!counts_executions()) return;
    for (std::size_t index = 1; index < instructions_.size(); ++index) {
      const Instruction& before = instructions_[index - 1];
      const Instruction& after = instructions_[index];
      if (before.node == after.node || after.address - before.address > kLongestInstruction ||
          after.address == placer_.entry_address()) {
        continue;
      }
      const auto left = [](Cost executions, std::uint64_t jumps) {
        return executions - std::min(executions, jumps);
      };
      const std::uint64_t count = std::min(left(after.executions, jumps_to_[after.address]),
                                           left(before.executions, jumps_from_[before.address]));
      if (count > 0) add_edge(before.spot, after.spot, count);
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

  struct Instruction {
    Address address = 0;
    std::size_t node = 0;
    Cost executions = 0;
    Spot spot;
  };

  bool counts_executions() const { return layout_.events.front() == "Ir"; }

  std::size_t node_of(const Spot& spot) {
    const auto [found, is_new] = node_by_name_.try_emplace(spot.owner.function, nodes_.size());
    if (is_new) nodes_.push_back({Sums(layout_.events.size())});
    return found->second;
  }

  void add(const Record& record) {
    if (record.kind == Record::Kind::kCosts) {
      for_each_cost_line(block_[record.text], layout_.columns, record.position,
                         [&](const Position& position, std::string_view costs) {
                           add_costs(position, record.file, costs, first_cost(costs));
                         });
    } else if (record.kind == Record::Kind::kCall) {
      add_costs(record.position, record.file, block_[record.text], 0);
    } else if (record.is_jump()) {
      add_jump(record);
    }
  }

  void add_costs(const Position& position, NameId file, std::string_view costs, Cost executions) {
    const Spot spot = placer_.place(position, file);
    const std::size_t node = node_of(spot);
    if (!costs.empty()) scan_costs(costs.data(), nodes_[node].inclusive);
    instructions_.push_back({placer_.address_of(position), node, executions, spot});
  }

  void add_jump(const Record& jump) {
    const std::uint64_t count = times_taken(block_[jump.count]);
    jumps_from_[placer_.address_of(jump.position)] += count;
    jumps_to_[placer_.address_of(jump.target_position)] += count;
    const Spot site = placer_.place(jump.position, jump.file);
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

  /// An instruction is listed once for each basic block that it is in.
  void merge_instructions() {
    std::stable_sort(instructions_.begin(), instructions_.end(),
                     [](const auto& a, const auto& b) { return a.address < b.address; });
    std::size_t kept = 0;
    for (const Instruction& instruction : instructions_) {
      if (kept > 0 && instructions_[kept - 1].address == instruction.address) {
        instructions_[kept - 1].executions += instruction.executions;
      } else {
        instructions_[kept++] = instruction;
      }
    }
    instructions_.resize(kept);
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
      for (const Instruction& lowest : instructions_) {
        const Node& node = nodes_[lowest.node];
        if (node.visit != Visit::kNot || (node.is_jumped_to && !any)) continue;
        // callgrind_annotate takes the cost of a call with count 0 for the caller's own.
        const std::uint64_t count = counts_executions() ? std::max<Cost>(lowest.executions, 1) : 1;
        const std::size_t edge = add_edge(entry_, lowest.spot, count);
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

  const Block& block_;
  const Layout& layout_;
  Placer& placer_;
  Spot entry_;  ///< Its function is node 0.

  std::vector<Node> nodes_;
  std::unordered_map<NameId, std::size_t> node_by_name_;
  std::vector<Edge> edges_;
  std::vector<Instruction> instructions_;
  std::unordered_map<Address, std::uint64_t> jumps_from_;
  std::unordered_map<Address, std::uint64_t> jumps_to_;
  std::vector<std::size_t> finished_;
};

}  // namespace

std::vector<TailCall> infer_tail_calls(const Block& block, const Layout& layout, Placer& placer,
                                       bool jumps_recorded) {
  TailCallGraph graph(block, layout, placer);
  if (jumps_recorded) graph.add_fall_throughs();
  return graph.finish();
}

}  // namespace jitfix::callgrind
