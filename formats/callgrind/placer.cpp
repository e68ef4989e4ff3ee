#include "callgrind/placer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace jitfix::callgrind {

Placer::Placer(Names& names, const Header& header, Resolver& resolver, Hindsight& hindsight,
               const LoadAddresses& load_addresses)
    : names_(names),
      header_(header),
      resolver_(resolver),
      hindsight_(hindsight),
      load_addresses_(load_addresses),
      object_(names.added(NameKind::kObject, kJitObject)) {}

bool Placer::enter(const Block& block) {
  block_ = &block;
  match_ = {};
  reach_ = {};
  jit_addresses_ = {};
  base_.reset();
  has_named_entry_ = false;
  remainder_ = kNoName;
  hindsight_.next_block();
  host_ = block.identity;
  host_.function = renamed(host_.function);
  entry_ = naming(block.identity.function).entry;

  bool changes = host_.function != block.identity.function;
  for (const Record& record : block.records) changes = learn_from(record) || changes;
  if (block.addresses.empty()) {
    // `--compress-mangled=yes` defines names through empty blocks, under whatever object is
    // current.
    return changes || (block.kind == Block::Kind::kFunction &&
                       caller_named(block.identity.function) != block.identity.function);
  }
  find_jit_addresses();
  if (jit_addresses_.empty()) return changes;
  has_named_entry_ = entry().function != nullptr;
  const auto moves = [this](const Record& record) { return has_line_to_move(record); };
  return changes || has_named_entry_ ||
         std::any_of(block.records.begin(), block.records.end(), moves);
}

/// Returns whether the record names a function whose name changes.
bool Placer::learn_from(const Record& record) {
  const NameId target = record.target.function;
  if (target == kNoName) return false;
  if (record.kind == Record::Kind::kCaller) return caller_named(target) != target;
  if (record.kind == Record::Kind::kCall && header_.layout.has_address) {
    hindsight_.saw_call(record.target, record.to[0],
                        kind_of(record.target.object) == ObjectKind::kReal);
  }
  return renamed(target) != target || named_target(record) != nullptr;
}

void Placer::find_jit_addresses() {
  const Identity& identity = block_->identity;
  const ObjectKind object = kind_of(identity.object);
  const bool has_address = header_.layout.has_address;
  if (naming(identity.function).unnamed && (entry_ || has_address)) {
    if (entry_) hindsight_.saw_unnamed_function(*entry_, object == ObjectKind::kReal);
    if (!entry_) entry_ = block_->addresses.first;
    base_ = base_of(identity, *entry_);
  }
  const bool asks_hindsight =
      has_address &&
      (base_ ? object == ObjectKind::kAnonymous && *base_ == 0 : object != ObjectKind::kNamedJit);
  if (asks_hindsight) {
    jit_addresses_ = hindsight_.jit_addresses(*block_, base_ ? entry_ : std::nullopt);
  } else if (base_) {
    jit_addresses_ = Extent::everything();
  }
}

bool Placer::has_line_to_move(const Record& record) {
  const auto moves = [&](const Position& position) {
    look_up(address_of(position));
    return static_cast<bool>(match_);
  };
  if (record.addresses.empty()) return false;
  if (moves({record.addresses.first})) return true;
  if (match_.extent.contains(address_of({record.addresses.last}))) return false;

  bool found = false;
  for_each_cost_line(record.text, header_.layout.columns, record.from,
                     [&](const Position& position, std::string_view /*costs*/) {
                       found = found || moves(position);
                     });
  return found;
}

const Placer::Naming& Placer::learn_name(NameId function) {
  const FunctionName name(names_[function].text);
  const std::string callers = name_callers(name.callers);
  const NameId renamed =
      callers == name.callers
          ? function
          : names_.unique(std::string(name.head).append(name.level).append(callers));
  return namings_[function] = {name.entry, renamed, name.is_unnamed(),
                               !name.level.empty() || !callers.empty()};
}

std::string Placer::name_callers(std::string_view callers) {
  if (!contains(callers, "'0x")) return std::string(callers);
  std::string result;
  for (callers.remove_prefix(1); !callers.empty();) {
    std::string_view caller = take_until(callers, '\'');
    const auto address = address_in(caller);
    if (address && hindsight_.is_jit_caller(*address)) {
      const Match match = resolver_.find({*address, header_.process, std::nullopt, address});
      if (match) caller = match.function->name;
    }
    result.append("'").append(caller);
  }
  return result;
}

NameId Placer::caller_named(NameId name) {
  if (!naming(name).entry) return renamed(name);
  const std::string text = "'" + names_[name].text;
  const std::string renamed = name_callers(text);
  return renamed == text ? name : names_.added(NameKind::kFunction, renamed.substr(1));
}

Placer::ObjectKind Placer::kind_of(NameId object) {
  ObjectKind& kind = object_kinds_[object];
  if (kind == ObjectKind::kUnknown) {
    const std::string& text = names_[object].text;
    kind = has_no_image(text) ? ObjectKind::kAnonymous : ObjectKind::kReal;
    if (text == kJitObject || text == names_[object_].text) kind = ObjectKind::kNamedJit;
  }
  return kind;
}

/// What makes an address of a position in an unnamed function; nothing if it is an offset into an
/// object whose place is not known.
std::optional<Address> Placer::base_of(const Identity& identity, Address address) {
  if (!load_addresses_.empty()) {
    const std::string& object = names_[identity.object].text;
    // An executable that is not position-independent has addresses already.
    if (!load_addresses_.given_base(object) && load_addresses_.is_code_of(object, address))
      return 0;
    if (const auto base = load_addresses_.base(object, address)) return base;
  }
  return kind_of(identity.object) == ObjectKind::kAnonymous ? std::optional<Address>(0)
                                                            : std::nullopt;
}

Address Placer::address_of(const Position& position) const {
  return header_.layout.has_address ? position[0] + base_.value_or(0) : entry_address();
}

void Placer::look_up(Address address) {
  if (match_.extent.contains(address)) return;
  reach_ = {};
  if (!jit_addresses_.contains(address)) {
    match_ = {nullptr,
              std::nullopt,
              {0, jit_addresses_.empty() ? kLastAddress : jit_addresses_.first - 1}};
    return;
  }
  const auto entry = base_ ? std::optional(entry_address()) : std::nullopt;
  match_ = resolver_.find({address, header_.process, std::nullopt, entry});
  match_.extent.narrow_to(jit_addresses_);
  if (!match_) return;

  if (match_.symbol) used_symbols_.insert(*match_.symbol);
  // A native function's recursion says nothing about the JIT code that it has fallen into.
  owner_ = identity_of(*match_.function, block_->identity.function, base_.has_value());
}

Spot Placer::entry() {
  Position position{};
  if (header_.layout.has_address) position[0] = entry_.value_or(block_->addresses.first);
  if (!base_) return {host_, host_.file, position, nullptr};
  return place(position, host_.file);
}

/// When the entry has got a name, what is left cannot go on being called by the entry's address.
Identity Placer::unnamed_owner(Address address) {
  if (!has_named_entry_) return host_;
  const auto called = [&](std::string head) {
    const FunctionName old(names_[host_.function].text);
    return names_.added(NameKind::kFunction, head.append(old.level).append(old.callers));
  };
  if (!jit_addresses_.contains(address)) return {host_.object, host_.file, called("(native code)")};
  if (remainder_ == kNoName)
    remainder_ = called(fmt::format("{:#018x}", address - base_.value_or(0)));
  return {host_.object, host_.file, remainder_};
}

Spot Placer::place(const Position& position, NameId file) {
  const Address address = address_of(position);
  if (!reach_.contains(address)) {
    look_up(address);
    reach_ = match_.extent;
    if (match_) {
      reach_.narrow_to(resolver_.same_source_as(match_, address));
      home_ = home_of(match_, owner_, address);
    }
  }
  if (!match_) return {unnamed_owner(address), file, position};
  hindsight_.moved_line(address);
  return moved(home_, position, address);
}

void Placer::split(const Record& costs, std::vector<Stretch>& stretches) {
  const Layout& layout = header_.layout;
  const bool has_base = layout.has_address && base_.value_or(0) != 0;
  Position position = costs.from;
  for (std::string_view rest = costs.text; !rest.empty();) {
    Position first = position;
    scan_position(rest.data(), layout.columns, first);
    Stretch& stretch =
        stretches.emplace_back(Stretch{rest, place(first, costs.file), position, costs.to,
                                       costs.addresses, costs.main_cost, has_base});
    const Extent reach = layout.has_address && !has_base ? reach_ : Extent::everything();
    const bool is_whole_record = rest.size() == costs.text.size() && !has_base &&
                                 reach.contains(costs.addresses.first) &&
                                 reach.contains(costs.addresses.last);
    if (!is_whole_record) {
      scratch_.assign(layout.events.size(), 0);
      const RunSummary run = scanner_.scan(has_base ? rest.substr(0, 1) : rest, layout.columns,
                                           position, scratch_, reach);
      stretch.lines = rest.substr(0, offset_in(rest, run.end));
      stretch.end = position;
      stretch.addresses = run.addresses;
      stretch.main_cost = as_cost(scratch_.front());
    }
    if (match_) hindsight_.moved_line(address_of({stretch.addresses.first}));
    rest.remove_prefix(stretch.lines.size());
  }
}

const Placer::Target* Placer::named_target(const Record& transfer) {
  const Naming& name = naming(transfer.target.function);
  const bool has_address = header_.layout.has_address;
  if (!name.unnamed || (!has_address && !name.entry)) return nullptr;

  const Address position = has_address ? transfer.to[0] : *name.entry;
  const Address entry = name.entry.value_or(position);
  Target& target = targets_[transfer.target.function];
  const auto question = std::tuple(position, transfer.target.object, header_.process);
  if (target.question != question) {
    const auto base = base_of(transfer.target, position);
    target = {question, position + base.value_or(0), {}};
    const Match match =
        base ? resolver_.find({target.address, header_.process, std::nullopt, entry + *base})
             : Match{};
    if (match) {
      target.home = home_of(match, identity_of(*match.function, transfer.target.function, true),
                            target.address);
    }
  }
  return target.home.function != nullptr ? &target : nullptr;
}

Spot Placer::target_of(const Record& transfer) {
  const Identity& callee = transfer.target;
  if (transfer.is_jump() && callee.function == kNoName) return place(transfer.to, callee.file);
  if (const Target* target = named_target(transfer))
    return moved(target->home, transfer.to, target->address);
  return {{callee.object, callee.file, renamed(callee.function)}, callee.file, transfer.to};
}

Identity Placer::identity_of(const Function& function, NameId in_place_of, bool keeps_level) {
  if (function.index >= identities_.size()) identities_.resize(function.index + 1);
  Identity& plain = identities_[function.index];
  if (plain.function == kNoName) {
    plain = {object_, file_named(function.source.file),
             names_.added(NameKind::kFunction, function.name)};
  }
  if (!naming(in_place_of).has_suffix) return plain;

  NameId& suffixed = suffixed_[{function.index, in_place_of, keeps_level}];
  if (suffixed == kNoName) {
    const FunctionName old(names_[renamed(in_place_of)].text);
    const std::string text =
        function.name + std::string(keeps_level ? old.level : "").append(old.callers);
    suffixed = names_.added(NameKind::kFunction, text);
  }
  return {plain.object, plain.file, suffixed};
}

Placer::Home Placer::home_of(const Match& match, const Identity& owner, Address address) {
  const SourceLine source = resolver_.source_at(match, address);
  if (source.file.empty() || !header_.layout.line_column)
    return {match.function, owner, owner.file, std::nullopt};
  const bool is_own_file = source.file.data() == match.function->source.file.data();
  return {match.function, owner, is_own_file ? owner.file : file_named(source.file), source.line};
}

Spot Placer::moved(const Home& home, Position position, Address address) const {
  if (header_.layout.has_address) position[0] = address;
  if (home.line && header_.layout.line_column) position[*header_.layout.line_column] = *home.line;
  return {home.owner, home.file, position, home.function, home.line.has_value()};
}

NameId Placer::file_named(std::string_view file) {
  NameId& name = files_[{file.data(), file.size()}];
  if (name == kNoName)
    name = names_.added(NameKind::kFile, file.empty() ? "???" : single_line(file));
  return name;
}

}  // namespace jitfix::callgrind
