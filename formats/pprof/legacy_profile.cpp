#include "pprof/legacy_profile.h"

#include "support/text.h"

namespace jitfix::pprof {

LegacyProfile::LegacyProfile(Input& input, const LoadAddresses& load_addresses)
    : bytes(input.read_all()), body(bytes, 0, input.name()) {
  for (std::string_view text = body.map_text(); !text.empty();) {
    const auto mapping = parse_mapping(take_line(text));
    if (!mapping) continue;
    mapped.push_back(mapping->extent);
    objects.insert(mapping->object);
    // `--base` says that the file holds code which the symbols are to name.
    if (load_addresses.given_base(mapping->object)) continue;
    if (mapping->is_native_code() || mapping->object == "[vdso]") {
      native_[mapping->extent.last] = mapping->extent.first;
    }
  }
}

std::optional<Query> LegacyProfile::query_of(const LegacyBody::Stack& stack,
                                             std::size_t depth) const {
  const Query query{.address = stack.frames[depth].address,
                    .is_return_address = depth > 0 || body.kind() != LegacyBody::Kind::kCpu};
  const auto code = native_.lower_bound(query.instruction());
  const bool is_native = code != native_.end() && code->second <= query.instruction();
  return query.address == 0 || is_native ? std::nullopt : std::optional(query);
}

std::string LegacyProfile::process_key() const {
  if (native_.empty()) return {};
  // [vsyscall] is at one address everywhere.
  const auto last = native_.lower_bound(Address{1} << 63);
  return fmt::format("{:x} {:x}", native_.begin()->second,
                     last == native_.begin() ? 0 : std::prev(last)->second);
}

}  // namespace jitfix::pprof
