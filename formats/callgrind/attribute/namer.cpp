#include "callgrind/attribute/namer.h"

#include <utility>

#include "callgrind/read/function_name.h"
#include "symbolize/memory_map.h"

namespace jitfix::callgrind {

Namer::Namer(Names& names, const Header& header, Resolver& resolver, AddressClassifier& classifier,
             std::string_view object)
    : names_(names),
      header_(header),
      resolver_(resolver),
      classifier_(classifier),
      object_(names.added(NameKind::kObject, object)) {}

void Namer::follow_header() {
  if (std::exchange(process_, header_.process) == header_.process) return;
  for (const NameId function : std::exchange(with_jit_callers_, {})) functions_[function] = {};
  suffixed_.clear();
}

const Namer::FunctionFacts& Namer::learn_function(NameId function) {
  const FunctionName name(text_of(function));
  if (contains(name.callers, "'0x")) with_jit_callers_.push_back(function);
  const std::string callers = name_callers(name.callers);
  const NameId renamed =
      callers == name.callers
          ? function
          : names_.unique(std::string(name.head).append(name.level).append(callers));
  return functions_[function] = {name.entry, renamed, true, name.is_unnamed(),
                                 !name.level.empty() || !callers.empty()};
}

Namer::ObjectKind Namer::learn_object(NameId object) {
  const std::string& text = text_of(object);
  ObjectKind kind = has_no_image(text) ? ObjectKind::kAnonymous : ObjectKind::kReal;
  if (text == kJitObject || text == text_of(object_)) kind = ObjectKind::kNamedJit;
  return objects_[object] = kind;
}

std::string Namer::name_callers(std::string_view callers) {
  if (!contains(callers, "'0x")) return std::string(callers);
  std::string result;
  for (callers.remove_prefix(1); !callers.empty();) {
    std::string_view caller = take_until(callers, '\'');
    const auto address = address_in(caller);
    if (address && classifier_.is_jit_caller(*address)) {
      const Answer answer = resolver_.symbolize({*address, header_.process, {}, address});
      if (answer) caller = answer.function->name;
    }
    result.append("'").append(caller);
  }
  return result;
}

NameId Namer::caller_named(NameId name) {
  if (!facts_of(name).entry) return renamed(name);
  const std::string text = "'" + text_of(name);
  const std::string renamed = name_callers(text);
  return renamed == text ? name : names_.added(NameKind::kFunction, renamed.substr(1));
}

NameId Namer::with_suffix_of(NameId function, std::string head) {
  const FunctionName old(text_of(function));
  return names_.added(NameKind::kFunction, head.append(old.level).append(old.callers));
}

Identity Namer::identity_of(const Function& function, NameId in_place_of, bool keeps_level) {
  if (function.index >= identities_.size()) identities_.resize(function.index + 1);
  Identity& plain = identities_[function.index];
  if (plain.function == kNoName) {
    plain = {object_, file_named(function.source.file),
             names_.added(NameKind::kFunction, function.name)};
  }
  if (!facts_of(in_place_of).has_suffix) return plain;

  NameId& suffixed = suffixed_[{function.index, in_place_of, keeps_level}];
  if (suffixed == kNoName) {
    const FunctionName old(text_of(renamed(in_place_of)));
    const std::string text =
        function.name + std::string(keeps_level ? old.level : "").append(old.callers);
    suffixed = names_.added(NameKind::kFunction, text);
  }
  return {plain.object, plain.file, suffixed};
}

Attribution Namer::attribution_of(const Answer& answer, const Identity& owner) {
  const SourceLine source = answer.source();
  if (source.file.empty() || !header_.layout.line_column) {
    return {owner, owner.file, answer};
  }
  const bool is_own_file = source.file.data() == answer.function->source.file.data();
  return {owner, is_own_file ? owner.file : file_named(source.file), answer, source.line};
}

NameId Namer::file_named(std::string_view file) {
  NameId& name = files_[{file.data(), file.size()}];
  if (name == kNoName) {
    name = names_.added(NameKind::kFile, file.empty() ? "???" : single_line(file));
  }
  return name;
}

}  // namespace jitfix::callgrind
