#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbolize/query.h"

namespace jitfix {

/// The object that rewritten profiles give to named JIT code.
inline constexpr std::string_view kJitObject = "[jit]";

/// Whether profilers use `object` for memory with no file behind it: `???`, `//anon`, `[heap]`...
bool is_anonymous_memory(std::string_view object);
/// Whether `object` is a file only to the kernel, as a memfd or shared memory is. So is a file
/// that was deleted, unless it is called like a library, which an upgrade may have replaced.
bool is_memory_file(std::string_view object);
/// Whether `object` can hold only code that was made at run time.
inline bool has_no_image(std::string_view object) {
  return is_anonymous_memory(object) || is_memory_file(object);
}

inline MemoryKind memory_of(std::string_view object) {
  return has_no_image(object) ? MemoryKind::kAnonymous : MemoryKind::kMayBeNative;
}

using ObjectSet = std::set<std::string, std::less<>>;

/// One line of /proc/PID/maps.
struct Mapping {
  Extent extent;
  std::uint64_t file_offset = 0;
  bool executable = false;
  bool writable = false;
  std::string object;

  /// Code that a viewer can name from the file it came from.
  bool is_native_code() const { return executable && !writable && !has_no_image(object); }
};

/// Reads `START-END PERMS OFFSET DEVICE INODE [PATH]`, or the brief `START-END: PATH` of old
/// gperftools profiles.
std::optional<Mapping> parse_mapping(std::string_view line);

/// Where objects were loaded, for profiles that hold offsets into them: `--base` and `--maps`.
/// An object is known by its path or its base name, with or without ` (deleted)`.
class LoadAddresses {
 public:
  void set_base(std::string object, Address base) { bases_.push_back({std::move(object), base}); }
  void add(const Mapping& mapping);

  bool empty() const { return bases_.empty() && objects_.empty(); }
  bool has_mappings() const { return !objects_.empty(); }
  /// The address that the user gave with `--base`.
  std::optional<Address> given_base(std::string_view object) const;
  /// What to add to an offset into `object` to get an address.
  std::optional<Address> base(std::string_view object, std::uint64_t offset) const;
  /// Whether the mappings show `address` to be in the code of `object`.
  bool is_code_of(std::string_view object, Address address) const;
  /// The objects of `--base` that are none of `objects`.
  std::vector<std::string> bases_besides(const ObjectSet& objects) const;

 private:
  struct Base {
    std::string object;
    Address address = 0;
  };

  /// All mappings of one path.
  struct Object;

  std::vector<const Object*> objects_called(std::string_view name) const;

  std::vector<Base> bases_;
  /// By base name. Copies share them, so all is to be added before one is made.
  std::multimap<std::string, std::shared_ptr<Object>, std::less<>> objects_;
};

}  // namespace jitfix
