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
      native[mapping->extent.last] = *mapping;
    }
  }
}

std::optional<Query> LegacyProfile::query_of(const LegacyBody::Stack& stack,
                                             std::size_t depth) const {
  const Query query = frame_at(stack, depth);
  if (query.address == 0 || native_at(query.instruction()) != nullptr) return std::nullopt;
  return query;
}

const Mapping* LegacyProfile::native_at(Address address) const {
  const auto code = native.lower_bound(address);
  return code != native.end() && code->second.extent.contains(address) ? &code->second : nullptr;
}

std::string LegacyProfile::process_key() const {
  if (native.empty()) return {};
  // [vsyscall] is at one address everywhere.
  const auto last = native.lower_bound(Address{1} << 63);
  return fmt::format("{:x} {:x}", native.begin()->second.extent.first,
                     last == native.begin() ? 0 : std::prev(last)->second.extent.first);
}

}  // namespace jitfix::pprof
