#include "callgrind/attribute/tail_calls.h"

#include <algorithm>
#include <utility>

namespace jitfix::callgrind {
namespace {

constexpr std::uint64_t saturated_sum(std::uint64_t a, std::uint64_t b) {
  return a + std::min(b, ~a);
}

}  // namespace

TailCallGraph::TailCallGraph(const OutputPosition& entry) : entry_(entry) {
  node_of(entry.owner.function);
}

TailCallGraph::NodeId TailCallGraph::node_of(NameId function) {
  const auto [found, is_new] = node_by_name_.try_emplace(function, nodes_.size());
  if (is_new) nodes_.push_back({Sums(1)});
  return found->second;
}

bool TailCallGraph::could_be_lowest(NodeId node, Address address) const {
  const std::optional<Lowest>& lowest = nodes_[node].lowest;
  return node != 0 && (!lowest || address <= lowest->address);
}

void TailCallGraph::add_lowest(NodeId node, Address address, const OutputPosition& place,
                               Cost arrivals) {
  std::optional<Lowest>& lowest = nodes_[node].lowest;
  if (!lowest || lowest->address != address) lowest = {address, place};
  lowest->arrivals = saturated_sum(lowest->arrivals, arrivals);
}

void TailCallGraph::add_crossing(const OutputPosition& site, const OutputPosition& target,
                                 std::uint64_t count) {
  const auto [found, is_new] = edge_by_ends_.try_emplace(
      {site.owner.function, site.position[0], target.owner.function, target.position[0]},
      edges_.size());
  if (is_new) add_edge(site, target, 0);
  std::uint64_t& sum = edges_[found->second].call.count;
  sum = saturated_sum(sum, count);
}

std::size_t TailCallGraph::add_edge(const OutputPosition& site, const OutputPosition& target,
                                    std::uint64_t count) {
  const NodeId from = node_of(site.owner.function);
  const NodeId to = node_of(target.owner.function);
  nodes_[from].out.push_back(edges_.size());
  nodes_[to].is_jumped_to = true;
  edges_.push_back({from, to, {site, target, count, std::vector<Cost>(1)}});
  return edges_.size() - 1;
}

std::vector<TailCall> TailCallGraph::finish() {
  for (Node& node : nodes_) {
    std::ranges::stable_sort(node.out, std::greater(),
                             [&](std::size_t edge) { return edges_[edge].call.count; });
  }
  search_from(0);
  adopt_orphans();
  for (const NodeId node : finished_) {
    if (node != 0) share_out(nodes_[node]);
  }
  std::vector<TailCall> calls;
  calls.reserve(edges_.size());
  for (Edge& edge : edges_) calls.push_back(std::move(edge.call));
  return calls;
}

/// Depth first, so that `finished_` lists callees before their callers.
void TailCallGraph::search_from(NodeId start) {
  std::vector<std::pair<NodeId, std::size_t>> path = {{start, 0}};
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

void TailCallGraph::adopt_orphans() {
  std::vector<std::pair<NodeId, Lowest>> orphans;
  for (NodeId node = 0; node < nodes_.size(); ++node) {
    const std::optional<Lowest>& lowest = nodes_[node].lowest;
    if (lowest && nodes_[node].visit == Visit::kNot) orphans.emplace_back(node, *lowest);
  }
  // Those that nothing jumps to go first: they may lead to the others.
  std::ranges::sort(orphans, {}, [&](const auto& orphan) {
    return std::tuple(nodes_[orphan.first].is_jumped_to, orphan.second.address, orphan.first);
  });
  for (const auto& [node, lowest] : orphans) {
    if (nodes_[node].visit != Visit::kNot) continue;
    // callgrind_annotate takes the cost of a call with count 0 for the caller's own.
    const std::size_t edge = add_edge(entry_, lowest.place, std::max<Cost>(lowest.arrivals, 1));
    nodes_[node].in.push_back(edge);
    search_from(node);
  }
}

void TailCallGraph::share_out(const Node& node) {
  Wide all_counts = 0;
  for (const std::size_t edge : node.in) all_counts += edges_[edge].call.count;
  const std::size_t events = node.inclusive.size();
  for (const std::size_t edge : node.in) {
    edges_[edge].call.inclusive.resize(events);
    Sums& of_caller = nodes_[edges_[edge].from].inclusive;
    of_caller.resize(std::max(of_caller.size(), events));
  }
  for (std::size_t event = 0; event < events; ++event) {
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

}  // namespace jitfix::callgrind
