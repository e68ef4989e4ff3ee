#include "callgrind/attribute/namer.h"

#include "callgrind/read/function_name.h"

namespace jitfix::callgrind {

Namer::Namer(Names& names, const KnownFacts& facts, Resolver& resolver, std::string_view object)
    : names_(names),
      facts_(facts),
      resolver_(resolver),
      object_(names.added(NameKind::kObject, object)) {}

NameId Namer::with_suffix_of(NameId function, std::string head) {
  if (const auto& facts = facts_.of(function); facts.is_known && !facts.has_suffix) {
    return names_.added(NameKind::kFunction, head);
  }
  const FunctionName old(names_[function].text);
  return names_.added(NameKind::kFunction, head.append(old.level).append(old.callers));
}

Identity Namer::identity_of(const Function& function, NameId in_place_of, bool keeps_level) {
  if (function.index >= identities_.size()) identities_.resize(function.index + 1);
  Identity& plain = identities_[function.index];
  if (plain.function == kNoName) {
    plain = {object_, file_named(function.source.file),
             names_.added(NameKind::kFunction, as_head(function.name))};
  }
  if (!facts_.of(in_place_of).has_suffix) return plain;
  const NameId renamed = facts_.of(in_place_of).renamed;

  NameId& suffixed = suffixed_[{function.index, renamed, keeps_level}];
  if (suffixed == kNoName) {
    const FunctionName old(names_[renamed].text);
    const std::string text =
        as_head(function.name, std::string(keeps_level ? old.level : "").append(old.callers));
    suffixed = names_.added(NameKind::kFunction, text);
  }
  return {plain.object, plain.file, suffixed};
}

Attribution Namer::attribution_of(const Answer& answer, NameId in_place_of, bool keeps_level) {
  const Identity owner = identity_of(*answer.function, in_place_of, keeps_level);
  Verdict verdict = answer;
  if (!facts_.header().layout.has_address) verdict.assume(Assumption::kNoAddresses);
  const SourceLine source = answer.source();
  if (source.file.empty() || !facts_.header().layout.line_column) {
    return {owner, owner.file, verdict};
  }
  const bool is_own_file = source.file.data() == answer.function->source.file.data();
  return {owner, is_own_file ? owner.file : file_named(source.file), verdict, source.line};
}

const Attribution* Namer::named_target(const Record& transfer) {
  const Identity& callee = transfer.target;
  const std::optional<Address> entry = facts_.of(callee.function).entry;
  const bool has_address = facts_.header().layout.has_address;
  if (!has_address && !entry) return nullptr;
  const Address position = has_address ? transfer.to[0] : *entry;
  Target*& known = target_of_[callee.function];
  if (known == nullptr) known = &targets_.emplace_back();
  Target& target = *known;
  const auto question =
      std::tuple(position, callee.object, facts_.header().process, facts_.header().when);
  if (target.question != question) {
    target = {question, {}};
    const auto base = facts_.base_of(callee.object, position);
    const Answer answer =
        base ? symbolize(position + *base, entry.value_or(position) + *base) : Answer{};
    if (!answer) return nullptr;
    target.attribution = attribution_of(answer, callee.function, true);
    if (has_address) target.attribution.base = *base;
  }
  return target.attribution.verdict ? &target.attribution : nullptr;
}

NameId Namer::file_named(std::string_view file) {
  if (file != latest_file_.first || latest_file_.second == kNoName) {
    latest_file_ = {file, names_.added(NameKind::kFile, file.empty() ? "???" : single_line(file))};
  }
  return latest_file_.second;
}

}  // namespace jitfix::callgrind
