#include "callgrind/attribute/native_glue.h"

#include <utility>

#include "support/error.h"

namespace jitfix::callgrind {
namespace {

constexpr Cost kPerJump = 4;  ///< `endbr64` and `jmp`, or on Arm `adrp`, `ldr`, `add` and `br`.
constexpr Cost kMostToBind = 8;
constexpr Cost kShortestStartCode = 3;
constexpr Cost kLongestStartCode = 8;

}  // namespace

bool NativeGlue::Shape::is_glue() const {
  if (jumps > 0) return instructions <= kPerJump * jumps + kMostToBind;
  return instructions >= kShortestStartCode && instructions <= kLongestStartCode &&
         run_once == instructions && has_second_at_four;
}

bool NativeGlue::set_aside(const Block& block, Address entry, const Verdict& unnamed) {
  const Header& header = known_.header();
  if (!header.creator.starts_with("callgrind-") || header.layout.events.front() != "Ir" ||
      block.self_costs.empty()) {
    return false;
  }
  Wide jumps = 0;
  for (const Record& record : block.records) {
    if (record.kind != Record::Kind::kCall) continue;
    if (!known_.is_real(record.target.object)) return false;
    jumps += first_cost(record.count);
  }
  if (block.self_costs.front() > kPerJump * jumps + kMostToBind) return false;
  Shape& shape = shapes_.try_emplace(block.identity.function, Shape{unnamed, entry}).first->second;
  add_checked(shape.instructions, as_cost(block.self_costs.front()));
  shape.jumps += jumps;
  add_lines(block, shape);
  return true;
}

void NativeGlue::add_lines(const Block& block, Shape& shape) const {
  const Layout& layout = known_.header().layout;
  if (!layout.has_address) {
    shape.run_once = shape.instructions;
    shape.has_second_at_four = true;
    return;
  }
  for (const Record& record : block.records) {
    if (record.kind != Record::Kind::kCosts) continue;
    for_each_cost_line(record.text, layout.columns, record.from,
                       [&](const Position& position, std::string_view costs) {
                         if (first_cost(costs) == 1) ++shape.run_once;
                         if (position[0] == shape.entry + 4) shape.has_second_at_four = true;
                       });
  }
}

void NativeGlue::book_the_rest(Coverage& coverage) {
  for (const auto& [function, shape] : std::exchange(shapes_, {})) {
    if (!shape.is_glue()) coverage.add(shape.unnamed, shape.entry, shape.instructions);
  }
}

}  // namespace jitfix::callgrind
