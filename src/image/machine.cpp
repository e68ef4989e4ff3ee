#include "image/machine.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.h"

namespace jitfix::image {

std::uint16_t host_machine() {
#if defined(__aarch64__)
  return EM_AARCH64;
#elif defined(__powerpc64__)
  return EM_PPC64;
#elif defined(__riscv)
  return EM_RISCV;
#else
  return EM_X86_64;
#endif
}

std::uint16_t machine_named_in(std::string_view text, bool is_32_bit) {
  using Row = std::pair<std::string_view, std::uint16_t>;
  constexpr std::array kWide = {Row{"x86_64", EM_X86_64},   Row{"x86-64", EM_X86_64},
                                Row{"aarch64", EM_AARCH64}, Row{"riscv64", EM_RISCV},
                                Row{"ppc64le", EM_PPC64},   Row{"powerpc64le", EM_PPC64}};
  constexpr std::array kNarrow = {Row{"i386", EM_386}, Row{"i686", EM_386}, Row{"armv7", EM_ARM},
                                  Row{"arm-linux", EM_ARM}};
  for (const auto& [name, machine] : kWide) {
    if (!is_32_bit && contains(text, name)) return machine;
  }
  for (const auto& [name, machine] : kNarrow) {
    if (contains(text, name)) return machine;
  }
  if (!is_32_bit) return host_machine();
  return host_machine() == EM_AARCH64 ? EM_ARM : EM_386;
}

std::uint16_t machine_of(const SymbolTable& symbols, std::uint16_t otherwise) {
  const auto found = std::ranges::find_if(symbols, [](const Symbol& symbol) {
    return symbol.details != nullptr && symbol.details->machine != 0;
  });
  return found != symbols.end() ? found->details->machine : otherwise;
}

}  // namespace jitfix::image
