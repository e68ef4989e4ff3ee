#include "callgrind/attribute/namer.h"

#include "callgrind/read/function_name.h"

namespace jitfix::callgrind {

Namer::Namer(Names& names, const KnownFacts& facts, Lookup& lookup, std::string_view object)
    : names_(names),
      facts_(facts),
      lookup_(lookup),
      object_(names.added(NameKind::kObject, object)) {}

NameId Namer::with_suffix_of(NameId function, std::string head) {
  if (const auto& facts = facts_.of(function); facts.is_known && !facts.has_suffix) {
    return names_.added(NameKind::kFunction, head);
  }
  const FunctionName old(names_[function].text);
  return names_.added(NameKind::kFunction, head.append(old.level).append(old.callers));
}

/// Viewers tie a name's number to one file, so a namesake in another file needs its own.
NameId Namer::function_named(const std::string& text, NameId file) {
  const NameId first = names_.added(NameKind::kFunction, text);
  if (first_file_of_[first] == kNoName) first_file_of_[first] = file;
  if (first_file_of_[first] == file) return first;
  NameId& other = in_other_files_[{first, file}];
  return other != kNoName ? other : other = names_.unique(text);
}

Identity Namer::identity_of(const Frame& frame, NameId in_place_of, bool keeps_level) {
  const Function& function = *frame.function;
  if (function.index >= identities_.size()) identities_.resize(function.index + 1);
  auto& [file, plain] = identities_[function.index];
  if (plain.function == kNoName || file.data() != frame.declared.file.data()) {
    file = frame.declared.file;
    plain = {object_, file_named(file), function_named(as_head(function.name), file_named(file))};
  }
  if (!facts_.of(in_place_of).has_suffix) return plain;
  const NameId renamed = facts_.of(in_place_of).renamed;

  NameId& suffixed = suffixed_[{plain.function, renamed, keeps_level}];
  if (suffixed == kNoName) {
    const FunctionName old(names_[renamed].text);
    const std::string text =
        as_head(function.name, std::string(keeps_level ? old.level : "").append(old.callers));
    suffixed = function_named(text, plain.file);
  }
  return {plain.object, plain.file, suffixed};
}

Attribution Namer::attribution_of(const Answer& answer, NameId in_place_of, bool keeps_level) {
  const Identity owner = identity_of(answer.frames.back(), in_place_of, keeps_level);
  const SourceLine source = answer.source();
  if (source.file.empty() || !facts_.header().layout.line_column) {
    return {owner, owner.file, answer};
  }
  const bool is_own_file = source.file.data() == answer.frames.back().declared.file.data();
  return {owner, is_own_file ? owner.file : file_named(source.file), answer, source.line};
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
