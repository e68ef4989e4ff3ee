#include "callgrind/attribute/placer.h"

#include <fmt/core.h>

#include <algorithm>

namespace jitfix::callgrind {

using ObjectKind = Namer::ObjectKind;

Placer::Placer(Namer& namer, const Header& header, Resolver& resolver,
               AddressClassifier& classifier, const LoadAddresses& load_addresses)
    : namer_(namer),
      header_(header),
      resolver_(resolver),
      classifier_(classifier),
      load_addresses_(load_addresses) {}

bool Placer::enter(const Block& block) {
  block_ = &block;
  answer_ = {};
  reach_ = jit_addresses_ = {};
  base_.reset();
  is_anonymous_ = has_named_entry_ = false;
  remainder_ = kNoName;
  classifier_.next_block();
  const NameId function = block.identity.function;
  host_ = {block.identity.object, block.identity.file, namer_.renamed(function)};
  entry_ = namer_.facts_of(function).entry;

  bool changes = host_.function != function;
  for (const Record& record : block.records) {
    if (record.target.function != kNoName) changes = learn_from(record) || changes;
  }
  if (block.addresses.empty()) {
    // `--compress-mangled=yes` defines names in empty blocks, under whatever object is current.
    return changes ||
           (block.kind == Block::Kind::kFunction && namer_.caller_named(function) != function);
  }
  find_jit_addresses();
  if (jit_addresses_.empty()) return changes;
  entry();
  has_named_entry_ = base_ && answer_;
  const auto moves = [this](const Record& record) { return has_line_to_move(record); };
  return changes || has_named_entry_ || std::ranges::any_of(block.records, moves);
}

/// Returns whether the function that the record names changes its name.
inline bool Placer::learn_from(const Record& record) {
  const NameId target = record.target.function;
  if (record.kind == Record::Kind::kCaller) return namer_.caller_named(target) != target;
  if (record.kind == Record::Kind::kCall && header_.layout.has_address) {
    classifier_.saw_call(record.target, record.to[0],
                         namer_.kind_of(record.target.object) == ObjectKind::kReal);
  }
  const Namer::FunctionFacts& facts = namer_.facts_of(target);
  return facts.renamed != target || (facts.is_unnamed && named_target(record) != nullptr);
}

void Placer::find_jit_addresses() {
  const Identity& identity = block_->identity;
  const ObjectKind object = namer_.kind_of(identity.object);
  const bool has_address = header_.layout.has_address;
  if (namer_.facts_of(identity.function).is_unnamed && (entry_ || has_address)) {
    if (entry_) classifier_.saw_unnamed_function(*entry_, object == ObjectKind::kReal);
    if (!entry_) entry_ = block_->addresses.first;
    base_ = base_of(identity, *entry_);
    is_anonymous_ = base_ && object == ObjectKind::kAnonymous;
  }
  const bool asks_classifier =
      has_address && (base_ ? is_anonymous_ && *base_ == 0 : object != ObjectKind::kNamedJit);
  if (asks_classifier) {
    jit_addresses_ = classifier_.jit_addresses(*block_, base_ ? entry_ : std::nullopt);
  } else if (base_) {
    jit_addresses_ = Extent::everything();
  }
}

bool Placer::has_line_to_move(const Record& record) {
  const auto moves = [&](std::uint64_t column) {
    look_up(address_of(column));
    return static_cast<bool>(answer_);
  };
  if (record.addresses.empty()) return false;
  if (moves(record.addresses.first)) return true;
  if (answer_.extent.contains(address_of(record.addresses.last))) return false;

  bool found = false;
  for_each_cost_line(record.text, header_.layout.columns, record.from,
                     [&](const Position& position, std::string_view /*costs*/) {
                       found = found || moves(position[0]);
                     });
  return found;
}

/// What makes an address of a position in an unnamed function; nothing if it is an offset into an
/// object whose place is not known.
std::optional<Address> Placer::base_of(const Identity& identity, Address address) {
  if (!load_addresses_.empty()) {
    const std::string& object = namer_.text_of(identity.object);
    objects_.insert(object);
    // An executable that is not position-independent has addresses already.
    if (!load_addresses_.given_base(object) && load_addresses_.is_code_of(object, address)) {
      return 0;
    }
    if (const auto base = load_addresses_.base(object, address)) return base;
  }
  if (namer_.kind_of(identity.object) == ObjectKind::kAnonymous) return 0;
  return std::nullopt;
}

void Placer::find_attribution(Address address, NameId file) {
  look_up(address);
  reach_ = answer_.extent;
  if (!answer_) {
    attribution_ = {unnamed_owner(address), file};
    return;
  }
  attribution_ = namer_.attribution_of(answer_, owner_);
  if (header_.layout.has_address) attribution_.base = base_.value_or(0);
}

void Placer::look_up(Address address) {
  if (answer_.extent.contains(address)) return;
  reach_ = {};
  if (!jit_addresses_.contains(address)) {
    const Address last = jit_addresses_.empty() ? kLastAddress : jit_addresses_.first - 1;
    answer_ = {};
    answer_.extent = {0, last};
    return;
  }
  const auto entry = base_ ? std::optional(entry_address()) : std::nullopt;
  answer_ = resolver_.symbolize({address, header_.process, {}, entry});
  answer_.extent.narrow_to(jit_addresses_);
  if (!answer_) return;

  used_symbols_.add(answer_);
  // A native function's recursion says nothing about the JIT code that it has fallen into.
  owner_ = namer_.identity_of(*answer_.function, block_->identity.function, base_.has_value());
}

/// When the entry has got a name, what is left cannot go on being called by the entry's address.
Identity Placer::unnamed_owner(Address address) {
  if (!has_named_entry_) return host_;
  if (!jit_addresses_.contains(address)) {
    return {host_.object, host_.file, namer_.with_suffix_of(host_.function, "(native code)")};
  }
  if (remainder_ == kNoName) {
    const std::string head = fmt::format("{:#018x}", address - base_.value_or(0));
    remainder_ = namer_.with_suffix_of(host_.function, head);
  }
  return {host_.object, host_.file, remainder_};
}

OutputPosition Placer::entry() {
  Position position{};
  if (header_.layout.has_address) position[0] = entry_.value_or(block_->addresses.first);
  return base_ ? place(position, host_.file) : OutputPosition{host_, host_.file, position};
}

void Placer::split(const Record& costs, std::vector<Stretch>& stretches) {
  const Extent addresses{address_of(costs.addresses.first), address_of(costs.addresses.last)};
  if (!answer_ || attribution_.base != 0 || !reach_.contains(addresses)) {
    return split_line_by_line(costs, stretches);
  }
  classifier_.moved_line(addresses.first);
  stretches.push_back(
      {costs.text, attribution_, costs.from, costs.to, costs.addresses, costs.main_cost});
}

void Placer::split_line_by_line(const Record& costs, std::vector<Stretch>& stretches) {
  const Layout& layout = header_.layout;
  const bool has_base = layout.has_address && base_.value_or(0) != 0;
  Position position = costs.from;
  for (std::string_view rest = costs.text; !rest.empty();) {
    Position first = position;
    scan_position(rest.data(), layout.columns, first);
    const Attribution& attribution = attribution_at(address_of(first[0]), costs.file);
    Stretch& stretch = stretches.emplace_back(
        Stretch{rest, attribution, position, costs.to, costs.addresses, costs.main_cost});
    const Extent reach = layout.has_address && !has_base ? reach_ : Extent::everything();
    if (has_base || rest.size() < costs.text.size() || !reach.contains(costs.addresses)) {
      scratch_.assign(layout.events.size(), 0);
      const RunSummary run = scanner_.scan(has_base ? rest.substr(0, 1) : rest, layout.columns,
                                           position, scratch_, reach);
      stretch.lines = rest.substr(0, offset_in(rest, run.end));
      stretch.end = position;
      stretch.addresses = run.addresses;
      stretch.main_cost = as_cost(scratch_.front());
    }
    if (answer_) classifier_.moved_line(address_of(stretch.addresses.first));
    rest.remove_prefix(stretch.lines.size());
  }
}

const Attribution* Placer::named_target(const Record& transfer) {
  const Identity& callee = transfer.target;
  const std::optional<Address> entry = namer_.facts_of(callee.function).entry;
  const bool has_address = header_.layout.has_address;
  if (!has_address && !entry) return nullptr;

  const Address position = has_address ? transfer.to[0] : *entry;
  Target& target = targets_[callee.function];
  const auto question = std::tuple(position, callee.object, header_.process);
  if (target.question != question) {
    target = {question, {}};
    const auto base = base_of(callee, position);
    if (!base) return nullptr;
    const Address address = position + *base;
    const Answer answer =
        resolver_.symbolize({address, header_.process, {}, entry.value_or(position) + *base});
    if (!answer) return nullptr;
    const Identity owner = namer_.identity_of(*answer.function, callee.function, true);
    target.attribution = namer_.attribution_of(answer, owner);
    if (has_address) target.attribution.base = *base;
  }
  return target.attribution.verdict ? &target.attribution : nullptr;
}

OutputPosition Placer::target_of(const Record& transfer) {
  const Identity& callee = transfer.target;
  if (transfer.is_jump() && callee.function == kNoName) return place(transfer.to, callee.file);
  if (namer_.facts_of(callee.function).is_unnamed) {
    if (const Attribution* attribution = named_target(transfer)) {
      return attribution->position_of(transfer.to, header_.layout);
    }
  }
  return {{callee.object, callee.file, namer_.renamed(callee.function)}, callee.file, transfer.to};
}

}  // namespace jitfix::callgrind
