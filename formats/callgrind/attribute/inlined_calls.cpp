#include "callgrind/attribute/inlined_calls.h"

#include <utility>

namespace jitfix::callgrind {

void InlinedCalls::split_off(const Block& block, const BlockFacts& facts, Plan& plan) {
  if (!layout_.has_address) return;
  const auto entry = facts.base ? std::optional(facts.entry_address()) : std::nullopt;
  Sums costs;
  for (Stretch& stretch : plan.stretches) {
    Attribution& attribution = stretch.attribution;
    if (attribution.verdict.inlined == nullptr) continue;
    costs.assign(layout_.events.size(), 0);
    add_cost_lines(stretch.lines, layout_.columns, costs);
    const OutputPosition place = attribution.position_of({stretch.addresses.first, 0, 0}, layout_);
    const Attribution callee =
        enter(namer_.symbolize(place.position[0], entry), place, block.identity.function, costs);
    attribution.owner = callee.owner;
    attribution.verdict.function = callee.verdict.function;
  }
  for (Transfer& call : plan.transfers) {
    if (call.record->is_jump() || !plan.moved.contains(call.site.position[0])) continue;
    const Answer answer = namer_.symbolize(call.site.position[0], entry);
    if (answer.inlined == nullptr) continue;
    costs.assign(layout_.events.size(), 0);
    if (!call.record->text.empty()) scan_costs(call.record->text.data(), costs);
    call.site.owner = enter(answer, call.site, block.identity.function, costs).owner;
  }
}

Attribution InlinedCalls::enter(const Answer& answer, const OutputPosition& place,
                                NameId listed_under, const Sums& costs) {
  Attribution caller = namer_.attribution_of({answer, answer.frames.last(1)}, listed_under, false);
  caller.owner = place.owner;
  for (std::size_t depth = answer.frames.size() - 1; depth-- > 0;) {
    Frame copy = answer.frames[depth];
    copy.function = &functions_.copies_of(*copy.function);
    const Answer inner{{copy.function, answer.certainty}, {&copy, 1}};
    const Attribution callee = namer_.attribution_of(inner, listed_under, false);
    // A function that is inlined into itself has that cost already.
    if (callee.owner != caller.owner) {
      const auto key = std::tuple(caller.owner.function, caller.file, caller.line.value_or(0),
                                  callee.owner.function);
      const TailCall first{caller.position_of(place.position, layout_),
                           callee.position_of(place.position, layout_), 1,
                           std::vector<Cost>(costs.size())};
      std::vector<Cost>& inclusive = calls_.try_emplace(key, first).first->second.inclusive;
      for (std::size_t event = 0; event < costs.size(); ++event) {
        inclusive[event] += as_cost(costs[event]);
      }
    }
    caller = callee;
  }
  return caller;
}

std::vector<TailCall> InlinedCalls::take_calls() {
  std::vector<TailCall> calls;
  for (auto& [key, call] : std::exchange(calls_, {})) calls.push_back(std::move(call));
  return calls;
}

}  // namespace jitfix::callgrind
