#include "run/output_signature.h"

#include <dlfcn.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "support/pattern.h"
#include "support/re2.h"

namespace jitfix {
namespace {

/// Looks for a format's `output_signature`.
class SignatureSearch {
 public:
  SignatureSearch(std::string_view pattern, Lookup& lookup)
      : pattern_(compile_pattern(std::string(pattern))), lookup_(lookup) {}

  bool is_in(Profile& profile) {
    constexpr std::size_t kLongestSignature = 4096;
    if (profile.is_directory()) {
      return std::any_of(fs::recursive_directory_iterator(profile.path), {},
                         [&](const fs::path& file) { return is_in(file.filename().native()); });
    }
    Input& input = profile.input();
    if (!input.file().can_rewind()) return false;
    for (input.rewind(); !is_in(input.window());) {
      input.consume(input.window().size() - std::min(input.window().size(), kLongestSignature));
      if (!input.fill()) return false;
    }
    return true;
  }

 private:
  bool is_in(std::string_view text) {
    while (std::optional<Match> match = Match::find(*pattern_, text)) {
      const std::string_view* address = match->group("address");
      const std::string_view* name = match->group("name");
      const bool has_address = address != nullptr && !address->empty();
      if (!has_address && (name == nullptr || name->empty())) return true;
      const std::string_view found = has_address ? *address : *name;
      text.remove_prefix(offset_in(text, found) + found.size());
      if (has_address ? is_named_in(text, parse_hex(found).value_or(0)) : is_jit_name(found)) {
        return true;
      }
    }
    return false;
  }

  bool is_named_in(std::string_view following, Address address) {
    following = following.substr(0, following.find(following.starts_with('<') ? "</fn>" : "\n"));
    Claims claims;
    lookup_.map().find(address, claims);
    return std::ranges::any_of(claims.newest_first, [&](SymbolId id) {
      return is_run_time_code(id) && contains(following, name_of(id));
    });
  }

  bool is_run_time_code(SymbolId id) const {
    const std::string_view name = lookup_.map().symbols()[id].name;
    return !name.empty() && !describes_native_code(name);
  }

  std::string name_of(SymbolId id) { return printable(lookup_.functions().name_of(id)); }

  /// Sorted. Millions of symbols would take seconds to keep as names.
  std::vector<std::size_t> hashes_of_names() {
    std::vector<std::size_t> hashes;
    for (SymbolId id = 0; id < lookup_.map().symbols().size(); ++id) {
      if (!is_run_time_code(id)) continue;
      hashes.push_back(std::hash<std::string>()(replace_all(name_of(id), ";", ":")));
    }
    std::ranges::sort(hashes);
    return hashes;
  }

  /// A name that native code may have too, such as `main` or `malloc`, is no sign of a rewrite.
  bool is_jit_name(std::string_view name) {
    if (!hashes_) hashes_ = hashes_of_names();
    const std::string text(name);
    return std::ranges::binary_search(*hashes_, std::hash<std::string>()(text)) && text != "main" &&
           dlsym(RTLD_DEFAULT, text.c_str()) == nullptr;
  }

  std::shared_ptr<const RE2> pattern_;
  Lookup& lookup_;
  std::optional<std::vector<std::size_t>> hashes_;
};

}  // namespace

bool has_nothing_left(Profile& profile, const Format& format, const Coverage& coverage,
                      Lookup& lookup) {
  if (coverage.named_anything() || coverage.anonymous() == 0) return false;
  return !format.output_signature.empty() &&
         SignatureSearch(format.output_signature, lookup).is_in(profile);
}

}  // namespace jitfix
