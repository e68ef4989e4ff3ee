#include "callgrind/attribute/plan.h"

#include <fmt/format.h>

#include <algorithm>

namespace jitfix::callgrind {
namespace {

/// Looks up the addresses of one block. Neighbours mostly have one answer, so it keeps the latest.
class BlockSymbols {
 public:
  BlockSymbols(const BlockFacts& facts, const Planner& planner)
      : facts_(facts), planner_(planner) {}

  Address address_of(std::uint64_t column) const {
    return facts_.address_of(column, planner_.known.header().layout);
  }

  const Answer& at(Address address) {
    if (latest_.extent.contains(address)) return latest_;
    const Extent& jit = facts_.guess.jit_addresses;
    if (!jit.contains(address)) {
      return latest_ = {{}, {}, {}, {}, {0, jit.empty() ? kLastAddress : jit.first - 1}};
    }
    latest_ = planner_.namer.symbolize(
        address, facts_.base ? std::optional(facts_.entry_address()) : std::nullopt);
    latest_.extent.narrow_to(jit);
    return latest_;
  }

  bool names_entry() { return facts_.base && at(facts_.entry_address()); }

  bool names_a_line_of(const Record& record) {
    if (record.addresses.empty()) return false;
    const Answer& first = at(address_of(record.addresses.first));
    if (first || first.extent.contains(address_of(record.addresses.last))) {
      return static_cast<bool>(first);
    }
    bool found = false;
    for_each_cost_line(record.text, planner_.known.header().layout.columns, record.from,
                       [&](const Position& position, std::string_view /*costs*/) {
                         found = found || at(address_of(position[0]));
                       });
    return found;
  }

 private:
  const BlockFacts& facts_;
  const Planner& planner_;
  Answer latest_;
};

/// Lives for the making of one plan.
class PlanBuilder {
 public:
  PlanBuilder(const Block& block, const BlockFacts& facts, const Planner& planner, PlanLists& lists,
              Plan& plan)
      : block_(block),
        facts_(facts),
        planner_(planner),
        layout_(planner.known.header().layout),
        symbols_(facts, planner),
        has_named_entry_(symbols_.names_entry()),
        lists_(lists),
        plan_(plan) {}

  void build() {
    const std::size_t stretches_before = lists_.stretches.size();
    const std::size_t transfers_before = lists_.transfers.size();
    plan_.symbols.clear();
    plan_.moved = {};
    plan_.is_split = false;
    plan_.entry = entry();
    plan_.entry_column = facts_.entry.value_or(0);
    for (const Record& record : block_.records) {
      if (record.kind == Record::Kind::kCosts) {
        add_costs(record);
      } else if (record.kind == Record::Kind::kCaller) {
        lists_.callers.push_back(planner_.known.of(record.target.function).as_caller);
      } else if (record.kind != Record::Kind::kOther) {
        add_transfer(record);
      }
    }
    plan_.stretches = std::span(lists_.stretches).subspan(stretches_before);
    plan_.transfers = std::span(lists_.transfers).subspan(transfers_before);
  }

 private:
  OutputPosition entry() {
    Position position{};
    if (layout_.has_address) position[0] = facts_.entry.value_or(block_.addresses.first);
    const Identity& host = facts_.host;
    return facts_.base ? place(position, host.file) : OutputPosition{host, host.file, position};
  }

  void add_transfer(const Record& record) {
    Transfer& transfer = lists_.transfers.emplace_back();
    transfer.record = &record;
    transfer.site = place(record.from, record.file);
    transfer.target = target_of(record);
    note_owner(transfer.site.owner);
    if (transfer.crosses()) plan_.is_split = true;
  }

  OutputPosition target_of(const Record& transfer) {
    const Identity& callee = transfer.target;
    if (callee.function == kNoName) {
      return transfer.is_jump() ? place(transfer.to, callee.file)
                                : OutputPosition{callee, callee.file, transfer.to};
    }
    const KnownFacts::FunctionFacts& facts = planner_.known.of(callee.function);
    if (const Attribution* named =
            facts.is_unnamed ? planner_.namer.named_target(transfer) : nullptr) {
      return named->position_of(transfer.to, layout_);
    }
    return {{callee.object, callee.file, facts.renamed}, callee.file, transfer.to};
  }

  void add_costs(const Record& costs) {
    const Extent addresses{symbols_.address_of(costs.addresses.first),
                           symbols_.address_of(costs.addresses.last)};
    if (!latest_.verdict || latest_.base != 0 || !reach_.contains(addresses)) {
      return add_line_by_line(costs);
    }
    add_stretch({costs.text, latest_, costs.from, costs.to, costs.addresses, costs.main_cost});
  }

  void add_line_by_line(const Record& costs) {
    const bool has_base = layout_.has_address && facts_.base.value_or(0) != 0;
    Position position = costs.from;
    for (std::string_view rest = costs.text; !rest.empty();) {
      Position first = position;
      scan_position(rest.data(), layout_.columns, first);
      Stretch stretch{rest,
                      attribution_at(symbols_.address_of(first[0]), costs.file),
                      position,
                      costs.to,
                      costs.addresses,
                      costs.main_cost};
      const Extent reach = layout_.has_address && !has_base ? reach_ : Extent::everything();
      if (has_base || rest.size() < costs.text.size() || !reach.contains(costs.addresses)) {
        sums_.assign(layout_.events.size(), 0);
        const RunSummary run = planner_.scanner.scan(has_base ? rest.substr(0, 1) : rest,
                                                     layout_.columns, position, sums_, reach);
        stretch.lines = rest.substr(0, offset_in(rest, run.end));
        stretch.end = position;
        stretch.addresses = run.addresses;
        stretch.main_cost = as_cost(sums_.front());
      }
      add_stretch(stretch);
      rest.remove_prefix(stretch.lines.size());
    }
  }

  [[gnu::always_inline]] void add_stretch(const Stretch& stretch) {
    if (stretch.attribution.verdict) {
      plan_.moved.include(symbols_.address_of(stretch.addresses.first));
    }
    note_owner(stretch.attribution.owner);
    lists_.stretches.push_back(stretch);
  }

  void note_owner(const Identity& owner) {
    if (owner.function != plan_.entry.owner.function) plan_.is_split = true;
  }

  OutputPosition place(const Position& position, NameId file) {
    return attribution_at(symbols_.address_of(position[0]), file).position_of(position, layout_);
  }

  const Attribution& attribution_at(Address address, NameId file) {
    if (!latest_.verdict || !reach_.contains(address)) attribute(address, file);
    if (latest_.verdict) plan_.moved.include(address);
    return latest_;
  }

  void attribute(Address address, NameId file) {
    const Answer& answer = symbols_.at(address);
    reach_ = answer.extent;
    if (!answer) {
      latest_ = {unnamed_owner(address), file};
      return;
    }
    if (plan_.symbols.empty() || plan_.symbols.back().symbol != answer.symbol) {
      plan_.symbols.push_back(answer);
    }
    // A native function's recursion says nothing about the JIT code that it has fallen into.
    latest_ =
        planner_.namer.attribution_of(answer, block_.identity.function, facts_.base.has_value());
    if (layout_.has_address) latest_.base = facts_.base.value_or(0);
  }

  /// When the entry has got a name, what is left cannot go on being called by the entry's address.
  Identity unnamed_owner(Address address) {
    const Identity& host = facts_.host;
    if (!has_named_entry_) return host;
    if (!facts_.guess.jit_addresses.contains(address)) {
      return {host.object, host.file,
              planner_.namer.with_suffix_of(host.function, "(native code)")};
    }
    if (remainder_ == kNoName) {
      remainder_ = planner_.namer.with_suffix_of(
          host.function, fmt::format("{:#018x}", address - facts_.base.value_or(0)));
    }
    return {host.object, host.file, remainder_};
  }

  const Block& block_;
  const BlockFacts& facts_;
  const Planner& planner_;
  const Layout& layout_;
  BlockSymbols symbols_;
  const bool has_named_entry_;

  PlanLists& lists_;
  Plan& plan_;
  Attribution latest_;
  Extent reach_;                ///< The addresses for which `latest_` holds.
  NameId remainder_ = kNoName;  ///< Called by the first address that has no name.
  Sums sums_;
};

}  // namespace

bool changes(const Block& block, const BlockFacts& facts, const Planner& planner) {
  const auto calls_jit_code = [&](const Record& record) {
    const NameId target = record.target.function;
    return target != kNoName && record.kind != Record::Kind::kCaller &&
           planner.known.of(target).is_unnamed && planner.namer.named_target(record) != nullptr;
  };
  if (facts.has_renamed) return true;
  if (facts.has_unnamed_target && std::ranges::any_of(block.records, calls_jit_code)) return true;
  if (facts.guess.jit_addresses.empty()) return false;
  BlockSymbols symbols(facts, planner);
  const auto moves = [&](const Record& record) { return symbols.names_a_line_of(record); };
  return symbols.names_entry() || std::ranges::any_of(block.records, moves);
}

PlanLists plan_unchanged(const Block& block) {
  PlanLists plan;
  for (const Record& record : block.records) {
    const Identity& target = record.target;
    if (record.kind == Record::Kind::kCosts) {
      plan.stretches.push_back({record.text,
                                {block.identity, record.file},
                                record.from,
                                record.to,
                                record.addresses,
                                record.main_cost});
    } else if (record.kind == Record::Kind::kCaller) {
      plan.callers.push_back(target.function);
    } else if (record.kind != Record::Kind::kOther) {
      const bool stays = record.is_jump() && target.function == kNoName;
      plan.transfers.push_back({&record,
                                {block.identity, record.file, record.from},
                                {stays ? block.identity : target, target.file, record.to}});
    }
  }
  return plan;
}

void make_plan(const Block& block, const BlockFacts& facts, const Planner& planner,
               PlanLists& lists, Plan& plan) {
  PlanBuilder(block, facts, planner, lists, plan).build();
}

}  // namespace jitfix::callgrind
