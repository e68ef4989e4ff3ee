#include "callgrind/flatten.h"

#include "callgrind/read/function_name.h"
#include "callgrind/read/reader.h"

namespace jitfix::callgrind {
namespace {

/// A JIT function's name may hold apostrophes itself, so the known names say where it ends.
std::string_view jit_name_without_suffix(std::string_view name, const FunctionTable& functions) {
  for (std::string_view head = name;; head = head.substr(0, head.rfind('\''))) {
    if (functions.named(head) != nullptr) return head;
    if (!contains(head, "'")) break;
  }
  const std::size_t level = name.rfind('\'');
  return level != std::string_view::npos && parse_decimal(name.substr(level + 1))
             ? name.substr(0, level)
             : name;
}

/// One pass over the profile.
class Flattener {
 public:
  Flattener(const Job& job, Input& input, KeptBetweenPasses& memory)
      : input_(input),
        functions_(job.lookup.functions()),
        names_(memory.names),
        reader_(input, memory.names, job.diagnostics),
        attributor_(job, memory, reader_.header(), kJitObject) {}

  FlatProfile run() {
    reader_.read([this](const Block& block) {
      if (block.starts_part) begin_part();
      block.kind == Block::Kind::kHeader ? attributor_.follow_header(block) : add(block);
    });
    attributor_.finish(input_.name());
    return std::move(result_);
  }

 private:
  void begin_part() {
    const Header& header = reader_.header();
    if (result_.totals.empty()) {
      result_.header = header;
      result_.totals.resize(header.layout.events.size());
    } else if (header.layout.events != result_.header.layout.events) {
      throw Error(
          "{}: its parts (Callgrind's dumps) have different events, so they cannot be added up; "
          "leave out --to",
          input_.name());
    }
  }

  void add(const Block& block) {
    for (std::size_t event = 0; event < block.self_costs.size(); ++event) {
      result_.totals[event] += block.self_costs[event];
    }
    lists_.clear();
    if (const Plan* plan = attributor_.plan_if_changed(block, false, lists_)) {
      for (const Stretch& stretch : plan->stretches) {
        add(stretch.lines, stretch.start, stretch.attribution);
        if (const Verdict& verdict = stretch.attribution.verdict) {
          result_.certainties[verdict.function->name][{verdict.certainty, verdict.assumption}] +=
              stretch.main_cost;
        }
      }
      return;
    }
    for (const Record& record : block.records) {
      if (record.kind == Record::Kind::kCosts) {
        add(record.text, record.from, {block.identity, record.file});
      }
    }
  }

  FlatProfile::Key key_of(const Attribution& attribution) const {
    const std::string file(names_[attribution.file].text);
    if (attribution.verdict) {
      return {std::string(functions_.comparable_file(file)), attribution.verdict.function->name,
              true};
    }
    const std::string_view text = names_[attribution.owner.function].text;
    if (names_[attribution.owner.object].text == kJitObject) {
      return {file, std::string(jit_name_without_suffix(text, functions_)), true};
    }
    const FunctionName name(text);
    if (name.is_unnamed()) return {"???", "???"};
    return {file, std::string(name.head)};
  }

  void add(std::string_view text, const Position& start, const Attribution& attribution) {
    const Layout& layout = reader_.header().layout;
    const FlatProfile::Key key = key_of(attribution);
    const bool has_lines = layout.line_column && key.function != "???";
    FlatProfile::Lines& lines = result_.functions[key];
    for_each_cost_line(text, layout.columns, start,
                       [&](const Position& position, std::string_view costs) {
                         const Position placed = attribution.position_of(position, layout).position;
                         Sums& sums = lines[has_lines ? placed[*layout.line_column] : 0];
                         sums.resize(layout.events.size());
                         if (!costs.empty()) scan_costs(costs.data(), sums);
                       });
  }

  Input& input_;
  const FunctionTable& functions_;
  const Names& names_;
  Reader reader_;
  Attributor attributor_;
  PlanLists lists_;
  FlatProfile result_;
};

}  // namespace

FlatProfile name_and_flatten(const Job& job, Input& input, KeptBetweenPasses& kept) {
  return Flattener(job, input, kept).run();
}

}  // namespace jitfix::callgrind
