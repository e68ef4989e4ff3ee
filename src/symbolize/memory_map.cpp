#include "symbolize/memory_map.h"

#include <algorithm>

#include "support/extent_map.h"
#include "support/text.h"

namespace jitfix {
namespace {

std::string_view without_deleted(std::string_view object) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (object.ends_with(kDeleted)) object.remove_suffix(kDeleted.size());
  return object;
}

bool same_object(std::string_view a, std::string_view b) {
  a = without_deleted(a);
  b = without_deleted(b);
  return a == b || base_name(a) == b || a == base_name(b);
}

bool is_perf_map(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("perf-") && name.ends_with(".map");
}

}  // namespace

bool is_anonymous_memory(std::string_view object) {
  return object.empty() || object == "???" || object == "anon" || object.starts_with("//anon") ||
         object.starts_with("[anon") || object == "[heap]" || object.starts_with("[stack") ||
         object.starts_with("/anon_hugepage") || object.starts_with("[JIT]") || is_perf_map(object);
}

bool is_memory_file(std::string_view object) {
  return object.starts_with("/memfd:") || object.starts_with("memfd:") ||
         object.starts_with("/dev/zero") || object.starts_with("/dev/shm/") ||
         object.starts_with("/SYSV") ||
         (without_deleted(object) != object && !contains(base_name(object), ".so"));
}

std::optional<Mapping> parse_mapping(std::string_view line) {
  std::string_view range = take_word(line);
  const bool brief = range.ends_with(':');
  if (brief) range.remove_suffix(1);
  const auto start = parse_hex(take_until(range, '-'));
  const auto end = parse_hex(range);
  if (!start || !end || *end <= *start) return std::nullopt;

  Mapping mapping;
  mapping.extent = {*start, *end - 1};
  mapping.executable = true;
  if (!brief) {
    const std::string_view permissions = take_word(line);
    const auto offset = parse_hex(take_word(line));
    if (!offset) return std::nullopt;
    mapping.file_offset = *offset;
    mapping.executable = contains(permissions, "x");
    mapping.writable = contains(permissions, "w");
    take_word(line);  // device
    take_word(line);  // inode
  }
  mapping.object = trim(line);
  return mapping;
}

struct LoadAddresses::Object {
  /// Two memfds can have one name, and then an offset may be in either, and has no base.
  void add_code(const Extent& offsets, Address base) {
    for (Extent rest = offsets; !rest.empty();) {
      const auto known = code_bases.find(rest);
      const bool is_known = known && known->first.contains(rest.first);
      Extent part = rest;
      if (known) part.narrow_to(is_known ? known->first : Extent{0, known->first.first - 1});
      code_bases.set(part, !is_known || known->second == base ? std::optional(base) : std::nullopt);
      rest = part.last == rest.last ? Extent{} : Extent{part.last + 1, rest.last};
    }
  }

  std::string path;
  Address first_base = 0;
  ExtentMap<std::optional<Address>> code_bases = {};  ///< By offset.
  ExtentMap<bool> code = {};
};

void LoadAddresses::add(const Mapping& mapping) {
  if (is_anonymous_memory(mapping.object)) return;
  const std::string_view name = base_name(without_deleted(mapping.object));
  const Address base = mapping.extent.first - mapping.file_offset;
  const auto [first, end] = objects_.equal_range(name);
  auto entry =
      std::find_if(first, end, [&](const auto& one) { return one.second->path == mapping.object; });
  if (entry == end) {
    entry = objects_.emplace(name, std::make_shared<Object>(Object{mapping.object, base}));
  }
  if (!mapping.executable) return;
  entry->second->code.set(mapping.extent, true);
  entry->second->add_code(
      extent_of(mapping.file_offset, mapping.extent.last - mapping.extent.first + 1), base);
}

std::vector<const LoadAddresses::Object*> LoadAddresses::objects_called(
    std::string_view name) const {
  std::vector<const Object*> found;
  for (auto [entry, end] = objects_.equal_range(base_name(without_deleted(name))); entry != end;
       ++entry) {
    if (same_object(entry->second->path, name)) found.push_back(entry->second.get());
  }
  return found;
}

std::optional<Address> LoadAddresses::given_base(std::string_view object) const {
  for (const Base& base : bases_) {
    if (same_object(base.object, object)) return base.address;
  }
  return std::nullopt;
}

std::vector<std::string> LoadAddresses::bases_besides(const ObjectSet& objects) const {
  std::vector<std::string> others;
  for (const Base& base : bases_) {
    const auto is_its = [&](const std::string& object) { return same_object(base.object, object); };
    if (std::ranges::none_of(objects, is_its)) others.push_back(base.object);
  }
  return others;
}

std::optional<Address> LoadAddresses::base(std::string_view object, std::uint64_t offset) const {
  if (const auto given = given_base(object)) return given;

  // A JIT may map a memfd twice, once to write and once to run. An offset that no code mapping
  // holds, as those of samples wrongly booked to ld.so, counts from the object's first mapping.
  std::optional<Address> first;
  std::optional<Address> in_code;
  for (const Object* one : objects_called(object)) {
    if (!first) first = one->first_base;
    const auto code = one->code_bases.find({offset, offset});
    if (!code) continue;
    if (!code->second || (in_code && in_code != code->second)) return std::nullopt;
    in_code = code->second;
  }
  return in_code ? in_code : first;
}

bool LoadAddresses::is_code_of(std::string_view object, Address address) const {
  return std::ranges::any_of(objects_called(object), [&](const Object* one) {
    return one->code.find({address, address}).has_value();
  });
}

}  // namespace jitfix
