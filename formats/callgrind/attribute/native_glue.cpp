#include "callgrind/attribute/native_glue.h"

namespace jitfix::callgrind {
namespace {

constexpr Cost kPerJump = 4;  ///< `endbr64` and `jmp`, or on Arm `adrp`, `ldr`, `add` and `br`.
constexpr Cost kMostToBind = 8;
constexpr Cost kShortestStartCode = 3;
constexpr Cost kLongestStartCode = 8;

/// On x86-64 and Arm alike, the first instruction takes four bytes.
bool is_start_code(const Block& block, const Layout& layout) {
  const Cost instructions = as_cost(block.self_costs.front());
  if (instructions < kShortestStartCode || instructions > kLongestStartCode) return false;
  if (!layout.has_address) return true;
  Cost lines = 0;
  bool has_second = false;
  for (const Record& record : block.records) {
    if (record.kind != Record::Kind::kCosts) continue;
    for_each_cost_line(record.text, layout.columns, record.from,
                       [&](const Position& position, std::string_view costs) {
                         if (first_cost(costs) == 1) ++lines;
                         has_second = has_second || position[0] == block.addresses.first + 4;
                       });
  }
  return lines == instructions && has_second;
}

}  // namespace

bool is_native_glue(const Block& block, const KnownFacts& known) {
  const Header& header = known.header();
  if (!header.creator.starts_with("callgrind-") || header.layout.events.front() != "Ir" ||
      block.self_costs.empty()) {
    return false;
  }
  Wide jumps = 0;
  for (const Record& record : block.records) {
    if (record.kind != Record::Kind::kCall) continue;
    if (!known.is_real(record.target.object)) return false;
    jumps += first_cost(record.count);
  }
  return jumps > 0 ? block.self_costs.front() <= kPerJump * jumps + kMostToBind
                   : is_start_code(block, header.layout);
}

}  // namespace jitfix::callgrind
