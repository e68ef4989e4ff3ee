#include "callgrind/placer.h"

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
  jit_addresses_ = {};
  base_.reset();
  hindsight_.next_block();
  host_ = block.identity;
  host_.function = naming(host_.function).renamed;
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
  const auto moves = [this](const Record& record) { return has_line_to_move(record); };
  if (!jit_addresses_.empty() && std::any_of(block.records.begin(), block.records.end(), moves)) {
    return true;
  }
  // Not even the entry moves: the block may be what an earlier rewrite has left over.
  jit_addresses_ = {};
  match_ = {};
  return changes;
}

/// Returns whether the record names a function whose name changes.
bool Placer::learn_from(const Record& record) {
  const NameId target = record.target.function;
  if (target == kNoName) return false;
  if (record.kind == Record::Kind::kCaller) return caller_named(target) != target;
  if (record.kind == Record::Kind::kCall && header_.layout.has_address) {
    hindsight_.saw_call(record.target, record.target_position[0],
                        kind_of(record.target.object) == ObjectKind::kReal);
  }
  Address address = 0;
  return naming(target).renamed != target ||
         (naming(target).unnamed && match_target(record, address));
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
  if (moves_as_one(record.addresses)) return false;

  bool found = false;
  for_each_cost_line((*block_)[record.text], header_.layout.columns, record.position,
                     [&](const Position& position, std::string_view /*costs*/) {
                       found = found || moves(position);
                     });
  return found;
}

const Placer::Naming& Placer::naming(NameId function) {
  if (namings_[function].known) return namings_[function];
  const FunctionName name(names_[function].text);
  Naming result{true,     name.is_unnamed(),       name.entry,
                function, std::string(name.level), name_callers(name.callers)};
  if (result.callers != name.callers) {
    result.renamed = names_.unique(std::string(name.head) + result.level + result.callers);
  }
  return namings_[function] = std::move(result);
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
  if (!naming(name).entry) return naming(name).renamed;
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
  const Naming& host = naming(block_->identity.function);
  owner_ = identity_of(*match_.function, base_ ? std::string_view(host.level) : "", host.callers);
}

Spot Placer::entry() {
  Position position{};
  if (header_.layout.has_address) position[0] = entry_.value_or(block_->addresses.first);
  if (!base_) return {host_, host_.file, position, nullptr};
  return place(position, host_.file);
}

Spot Placer::place(const Position& position, NameId file) {
  const Address address = address_of(position);
  look_up(address);
  if (!match_) return {host_, file, position, nullptr};
  hindsight_.moved_line(address);
  return moved(match_, owner_, position, address);
}

bool Placer::moves_as_one(const Extent& addresses) {
  const Address first = address_of({addresses.first});
  look_up(first);
  if (!match_.extent.contains(address_of({addresses.last}))) return false;
  if (!match_) return true;
  if (base_ != Address{0}) return false;
  const bool has_rows =
      match_.symbol && resolver_.map().symbols()[*match_.symbol].details != nullptr;
  return !has_rows && resolver_.source_at(match_, first).file.empty();
}

Match Placer::match_target(const Record& transfer, Address& address) {
  const Naming& name = naming(transfer.target.function);
  const bool has_address = header_.layout.has_address;
  if (!name.unnamed || (!has_address && !name.entry)) return {};
  const Address position = has_address ? transfer.target_position[0] : *name.entry;
  const auto base = base_of(transfer.target, position);
  // A target far below the function's entry is a native line that was listed under it.
  if (!base || (name.entry > position && *name.entry - position > kFunctionReach &&
                hindsight_.is_among_offsets(position)))
    return {};
  address = position + *base;
  return resolver_.find(
      {address, header_.process, std::nullopt, name.entry.value_or(position) + *base});
}

Spot Placer::target_of(const Record& transfer) {
  if (transfer.is_jump() && transfer.target.function == kNoName) {
    return place(transfer.target_position, transfer.target.file);
  }
  Address address = 0;
  const Match match = match_target(transfer, address);
  const Naming& name = naming(transfer.target.function);
  if (!match) {
    return {{transfer.target.object, transfer.target.file, name.renamed},
            transfer.target.file,
            transfer.target_position,
            nullptr};
  }
  const Identity owner = identity_of(*match.function, name.level, name.callers);
  return moved(match, owner, transfer.target_position, address);
}

Identity Placer::identity_of(const Function& function, std::string_view level,
                             std::string_view callers) {
  if (function.index >= identities_.size()) identities_.resize(function.index + 1);
  Identity& plain = identities_[function.index];
  if (plain.function == kNoName) {
    plain = {object_, file_named(function.source.file),
             names_.added(NameKind::kFunction, function.name)};
  }
  if (level.empty() && callers.empty()) return plain;
  const std::string text = std::string(function.name).append(level).append(callers);
  return {plain.object, plain.file, names_.added(NameKind::kFunction, text)};
}

Spot Placer::moved(const Match& match, const Identity& owner, Position position, Address address) {
  const Layout& layout = header_.layout;
  if (layout.has_address) position[0] = address;
  const SourceLine source = resolver_.source_at(match, address);
  if (source.file.empty() || !layout.line_column)
    return {owner, owner.file, position, match.function};
  position[*layout.line_column] = source.line;
  return {owner, file_named(source.file), position, match.function};
}

NameId Placer::file_named(std::string_view file) {
  if (file.empty()) return names_.added(NameKind::kFile, "???");
  if (file.data() != last_file_.data() || file.size() != last_file_.size()) {
    last_file_ = file;
    last_file_name_ = names_.added(NameKind::kFile, single_line(file));
  }
  return last_file_name_;
}

}  // namespace jitfix::callgrind
