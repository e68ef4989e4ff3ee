#include "image/code_image.h"

#include <algorithm>
#include <vector>

#include "image/elf_writer.h"

namespace jitfix::image {
namespace {

std::string_view code_of(const Symbol& symbol) {
  const bool whole = symbol.details != nullptr &&
                     symbol.details->bytes.size() == symbol.extent.last - symbol.extent.first + 1;
  return whole ? symbol.details->bytes : "";
}

/// A symbol that has the code of `symbol` (a perf map's entry has none, its twin in a jitdump has),
/// or null if there is none or the addresses were reused.
const Symbol* sole_code_for(const Symbol& symbol, const SymbolMap& map) {
  Claims claims;
  map.find(symbol.extent.first, claims);
  if (claims.extent != symbol.extent) return nullptr;
  const Symbol* found = nullptr;
  for (const SymbolId id : claims.newest_first) {
    const Symbol& other = map.symbols()[id];
    if (other.extent != symbol.extent) return nullptr;
    if (code_of(other).empty()) continue;
    if (found != nullptr && code_of(*found) != code_of(other)) return nullptr;
    found = &other;
  }
  return found;
}

}  // namespace

CodeImage build_code_image(Resolver& resolver,
                           const std::map<const Symbol*, const Function*>& symbols) {
  CodeImage result;
  std::vector<ImageFunction> functions;
  std::uint16_t machine = host_machine();
  for (const auto& [symbol, named] : symbols) {
    const Symbol* code = sole_code_for(*symbol, resolver.map());
    if (code == nullptr) {
      ++result.left_out;
      continue;
    }
    const Function& function = *named;
    functions.push_back({function.linker_name, code->extent.first, code_of(*code).size(),
                         function.source, code->details->lines, code_of(*code)});
    machine = code->details->machine;
  }
  std::stable_sort(functions.begin(), functions.end(),
                   [](const auto& a, const auto& b) { return a.address < b.address; });
  const auto is_twin = [](const auto& a, const auto& b) { return a.address == b.address; };
  functions.erase(std::unique(functions.begin(), functions.end(), is_twin), functions.end());
  result.elf = write_elf(functions, machine).bytes;
  return result;
}

}  // namespace jitfix::image
