#include "callgrind/attribute/known_facts.h"

#include <utility>

#include <fmt/format.h>

#include "callgrind/read/function_name.h"

namespace jitfix::callgrind {

KnownFacts::KnownFacts(Names& names, const Header& header, Lookup& lookup,
                       AddressClassifier& classifier, const LoadAddresses& load_addresses,
                       std::string_view jit_object)
    : names_(names),
      header_(header),
      lookup_(lookup),
      classifier_(classifier),
      load_addresses_(load_addresses),
      jit_object_(jit_object) {}

void KnownFacts::follow_header() {
  const auto context = std::pair(header_.process, header_.when);
  if (std::exchange(context_, context) == context) return;
  for (const NameId function : std::exchange(with_jit_callers_, {})) functions_[function] = {};
}

BlockFacts KnownFacts::learn(const Block& block) {
  const NameId function = block.identity.function;
  const FunctionFacts own = learn_function(function);
  BlockFacts facts{{block.identity.object, block.identity.file, own.renamed}, own.entry};
  facts.has_renamed = own.renamed != function;
  for (const Record& record : block.records) {
    if (record.target.function != kNoName) learn_target(record, facts);
  }
  if (!block.addresses.empty()) {
    learn_addresses(block, facts);
  } else if (block.kind == Block::Kind::kFunction && learn_caller(function) != function) {
    // `--compress-mangled=yes` defines names in empty blocks, under whatever object is current.
    facts.has_renamed = true;
  }
  return facts;
}

inline void KnownFacts::learn_target(const Record& record, BlockFacts& facts) {
  const NameId target = record.target.function;
  if (record.kind == Record::Kind::kCaller) {
    if (learn_caller(target) != target) facts.has_renamed = true;
    return;
  }
  const ObjectKind object = learn_object(record.target.object);
  if (record.kind == Record::Kind::kCall && header_.layout.has_address) {
    classifier_.saw_call(record.target, record.to[0], object == ObjectKind::kReal);
  }
  const FunctionFacts& callee = learn_function(target);
  if (callee.renamed != target) facts.has_renamed = true;
  if (!callee.is_unnamed) return;
  facts.has_unnamed_target = true;
  learn_of_unnamed_code_in(record.target.object);
}

void KnownFacts::learn_addresses(const Block& block, BlockFacts& facts) {
  const ObjectKind object = learn_object(block.identity.object);
  const bool has_address = header_.layout.has_address;
  if (of(block.identity.function).is_unnamed && (facts.entry || has_address)) {
    if (facts.entry) classifier_.saw_unnamed_function(*facts.entry, object == ObjectKind::kReal);
    if (!facts.entry) facts.entry = block.addresses.first;
    learn_of_unnamed_code_in(block.identity.object);
    facts.base = base_of(block.identity.object, *facts.entry);
    facts.is_anonymous = facts.base && object == ObjectKind::kAnonymous;
  }
  const bool may_be_mixed =
      facts.base ? facts.is_anonymous && *facts.base == 0 : object != ObjectKind::kNamedJit;
  if (has_address && may_be_mixed) {
    facts.guess = classifier_.guess(block, facts.base ? facts.entry : std::nullopt);
  } else if (facts.base) {
    facts.guess.jit_addresses = Extent::everything();
  }
}

void KnownFacts::learn_of_unnamed_code_in(NameId object) {
  if (std::exchange(is_listed_[object], 1) == 0) {
    objects_with_unnamed_code_.emplace(names_[object].text);
  }
}

std::optional<Address> KnownFacts::base_of(NameId object, Address position) const {
  if (!load_addresses_.empty()) {
    const std::string_view path = names_[object].text;
    // An executable that is not position-independent has addresses already.
    if (!load_addresses_.given_base(path) && load_addresses_.is_code_of(path, position)) return 0;
    if (const auto base = load_addresses_.base(path, position)) return base;
  }
  if (objects_.at(object) == ObjectKind::kAnonymous) return 0;
  return std::nullopt;
}

const KnownFacts::FunctionFacts& KnownFacts::learn_new_function(NameId function) {
  const FunctionName name(names_[function].text);
  if (contains(name.callers, "'0x")) with_jit_callers_.push_back(function);
  const std::string callers = name_callers(name.callers);
  const NameId renamed =
      callers == name.callers
          ? function
          : names_.unique(std::string(name.head).append(name.level).append(callers));
  return functions_[function] = {name.entry,        renamed,
                                 kNoName,           true,
                                 name.is_unnamed(), !name.level.empty() || !callers.empty()};
}

KnownFacts::ObjectKind KnownFacts::learn_new_object(NameId object) {
  const std::string_view text = names_[object].text;
  ObjectKind kind = has_no_image(text) ? ObjectKind::kAnonymous : ObjectKind::kReal;
  if (text == kJitObject || text == jit_object_) kind = ObjectKind::kNamedJit;
  return objects_[object] = kind;
}

NameId KnownFacts::learn_caller(NameId function) {
  const FunctionFacts facts = learn_function(function);
  if (!facts.entry) return functions_[function].as_caller = facts.renamed;
  const std::string text = fmt::format("'{}", names_[function].text);
  const std::string renamed = name_callers(text);
  return functions_[function].as_caller =
             renamed == text ? function : names_.added(NameKind::kFunction, renamed.substr(1));
}

std::string KnownFacts::name_callers(std::string_view callers) {
  if (!contains(callers, "'0x")) return std::string(callers);
  std::string result;
  for (callers.remove_prefix(1); !callers.empty();) {
    std::string caller(take_until(callers, '\''));
    const auto address = address_in(caller);
    if (address && classifier_.decide_on_caller(*address)) {
      const Answer answer = lookup_.at({*address, header_.process, header_.when, address});
      if (answer) caller = as_caller(answer.function->name);
    }
    result.append("'").append(caller);
  }
  return result;
}

}  // namespace jitfix::callgrind
