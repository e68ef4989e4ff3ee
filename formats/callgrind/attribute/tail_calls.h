#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "callgrind/attribute/plan.h"

namespace jitfix::callgrind {

/// Control passing from one function into another without a call instruction.
struct TailCall {
  OutputPosition site;
  OutputPosition target;
  std::uint64_t count = 0;
  std::vector<Cost> inclusive = {};
};

/// Connects the functions that one function of the input was split into, so that the inclusive cost
/// of each is again its own cost plus that of its calls.
///
/// - A function that no known crossing reaches is called from the entry, as often as its lowest
///   instruction was reached otherwise than by a recorded jump.
/// - A function's inclusive cost is shared among the ways into it by their counts. One that closes
///   a cycle gets none, since that cost is already being counted.
class TailCallGraph {
 public:
  using NodeId = std::size_t;

  explicit TailCallGraph(const OutputPosition& entry);

  NodeId node_of(NameId function);
  /// For adding its own costs and those of its calls, for as many events as have any.
  Sums& inclusive_costs(NodeId node) { return nodes_[node].inclusive; }
  /// Whether an instruction of `node` at `address` could be its lowest.
  bool could_be_lowest(NodeId node, Address address) const;
  void add_lowest(NodeId node, Address address, const OutputPosition& place, Cost arrivals);
  void add_crossing(const OutputPosition& site, const OutputPosition& target, std::uint64_t count);

  std::vector<TailCall> finish();

 private:
  enum class Visit : std::uint8_t { kNot, kUnderWay, kDone };

  struct Lowest {
    Address address = 0;  ///< As the input has it.
    OutputPosition place;
    Cost arrivals = 0;
  };

  struct Node {
    Sums inclusive;
    std::optional<Lowest> lowest = std::nullopt;
    std::vector<std::size_t> out = {};
    std::vector<std::size_t> in = {};  ///< Only those that carry cost.
    bool is_jumped_to = false;
    Visit visit = Visit::kNot;
  };

  struct Edge {
    NodeId from = 0;
    NodeId to = 0;
    TailCall call;
  };

  std::size_t add_edge(const OutputPosition& site, const OutputPosition& target,
                       std::uint64_t count);
  void search_from(NodeId start);
  void adopt_orphans();
  void share_out(const Node& node);

  OutputPosition entry_;  ///< Its function is node 0.
  std::vector<Node> nodes_;
  std::unordered_map<NameId, NodeId> node_by_name_;
  std::vector<Edge> edges_;
  std::map<std::tuple<NameId, Address, NameId, Address>, std::size_t> edge_by_ends_;
  std::vector<NodeId> finished_;
};

/// Tells `graph` what the functions cost that a block was split into, and how often control crossed
/// from one into another. A recorded jump gives its count. So does falling through, if jumps were
/// recorded: it is what is left of an instruction's executions when the jumps are taken off.
void find_crossings(const Plan& plan, const Layout& layout, bool jumps_recorded,
                    TailCallGraph& graph);

}  // namespace jitfix::callgrind
