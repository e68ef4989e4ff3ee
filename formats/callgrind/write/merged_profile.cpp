#include "callgrind/write/merged_profile.h"

#include <fmt/format.h>

#include <algorithm>

namespace jitfix::callgrind {

void MergedProfile::add_header_line(const Block& block) {
  const auto is_about_the_part = [&](std::string_view key) { return block.text.starts_with(key); };
  constexpr std::array kOfOnePart = {
      "part:", "thread:", "summary:", "totals:", "desc: Timerange:", "desc: Trigger:"};
  if (!first_layout_ && std::ranges::none_of(kOfOnePart, is_about_the_part)) header_ += block.text;
  if (!block.starts_part) return;
  if (!first_layout_) first_layout_ = layout_;
  if (first_layout_->events != layout_.events || first_layout_->columns != layout_.columns ||
      first_layout_->has_address != layout_.has_address) {
    throw Error(
        "the parts (Callgrind's dumps) have different events or positions, so they cannot be "
        "merged; give --merge-parts the files of one run");
  }
  totals_.resize(layout_.events.size());
}

void MergedProfile::add(const Block& block, const Plan& plan) {
  for (std::size_t event = 0; event < block.self_costs.size(); ++event) {
    totals_[event] += block.self_costs[event];
  }
  for (const Stretch& stretch : plan.stretches) {
    for_each_cost_line(stretch.lines, layout_.columns, stretch.start,
                       [&](const Position& position, std::string_view costs) {
                         Amounts& amounts =
                             amounts_of(stretch.attribution.position_of(position, layout_),
                                        Record::Kind::kCosts, {});
                         add_and_grow(costs, amounts.costs);
                       });
  }
  for (const Transfer& transfer : plan.transfers) {
    if (transfer.crosses()) continue;
    const Record& record = *transfer.record;
    Amounts& amounts = amounts_of(transfer.site, record.kind, transfer.target);
    // Valgrind writes `jcnd=TAKEN/EXECUTED`, and its manual `jcnd=EXECUTED TAKEN`.
    amounts.count += record.times_taken();
    amounts.executed += first_cost(record.count.substr(record.count.find('/') + 1));
    add_and_grow(record.text, amounts.costs);
  }
}

void MergedProfile::add(const TailCall& call) {
  Amounts& amounts = amounts_of(call.site, Record::Kind::kCall, call.target);
  amounts.count += call.count;
  amounts.costs.resize(std::max(amounts.costs.size(), call.inclusive.size()));
  for (std::size_t event = 0; event < call.inclusive.size(); ++event) {
    amounts.costs[event] += call.inclusive[event];
  }
}

void MergedProfile::write(Output& output) {
  if (!first_layout_) return;
  output.write(fmt::format("# callgrind format\n{}summary:{}\n", header_, format_sums(totals_)));
  ChunkOutput text;
  for (const auto& [function, lines] : functions_) {
    text.buffer().append(
        fmt::format("\nob={}\nfl={}\nfn={}\n", spell(NameKind::kObject, function[0]),
                    spell(NameKind::kFile, function[1]), spell(NameKind::kFunction, function[2])));
    Number file = function[1];
    for (const auto& [line, amounts] : lines) {
      if (std::exchange(file, line.file) != line.file) {
        text.buffer().append(fmt::format("{}={}\n", file == function[1] ? "fe" : "fi",
                                         spell(NameKind::kFile, file)));
      }
      text.buffer().append(spell(function, line, amounts));
    }
  }
  write_checked(output, text, totals_, layout_.columns);
  output.write(fmt::format("\ntotals:{}\n", format_sums(totals_)));
}

MergedProfile::Number MergedProfile::number_of(NameId name) {
  Number& number = numbers_[name];
  if (number != 0) return number;
  const auto [entry, is_new] = by_text_.try_emplace(names_[name].text, texts_.size());
  if (is_new) texts_.emplace_back(entry->first, 0);
  return number = entry->second;
}

MergedProfile::Function MergedProfile::function_of(const Identity& identity) {
  return {number_of(identity.object), number_of(identity.file), number_of(identity.function)};
}

MergedProfile::Amounts& MergedProfile::amounts_of(const OutputPosition& site, Record::Kind kind,
                                                  const OutputPosition& target) {
  const Line line{number_of(site.file),      site.position,          kind,
                  function_of(target.owner), number_of(target.file), target.position};
  Amounts& amounts = functions_[function_of(site.owner)][line];
  if (amounts.costs.empty()) amounts.costs.resize(1);
  return amounts;
}

std::string MergedProfile::spell(NameKind kind, Number number) {
  auto& [text, defined] = texts_[number];
  const unsigned bit = 1U << static_cast<unsigned>(kind);
  const bool is_defined = (std::exchange(defined, defined | bit) & bit) != 0;
  return is_defined ? fmt::format("({})", number)
                    : fmt::format("({}) {}", number, text.empty() ? "???" : text);
}

std::string MergedProfile::spell(const Position& position) const {
  std::string text;
  for (std::size_t column = 0; column < layout_.columns; ++column) {
    if (column > 0) text += ' ';
    text += column == layout_.line_column ? std::to_string(position[column])
                                          : fmt::format("{:#x}", position[column]);
  }
  return text;
}

std::string MergedProfile::spell(const Function& function, const Line& line,
                                 const Amounts& amounts) {
  const std::string site = spell(line.position);
  if (line.kind == Record::Kind::kCosts) return site + format_sums(amounts.costs) + "\n";
  const std::string target = spell(line.target_position);
  std::string text;
  if (line.kind == Record::Kind::kCall) {
    if (line.target[0] != function[0]) {
      text += fmt::format("cob={}\n", spell(NameKind::kObject, line.target[0]));
    }
    if (line.target[1] != line.file) {
      text += fmt::format("cfi={}\n", spell(NameKind::kFile, line.target[1]));
    }
    return text +
           fmt::format("cfn={}\ncalls={} {}\n{}{}\n", spell(NameKind::kFunction, line.target[2]),
                       std::max<Wide>(amounts.count, 1), target, site, format_sums(amounts.costs));
  }
  if (line.target_file != line.file) {
    text += fmt::format("jfi={}\n", spell(NameKind::kFile, line.target_file));
  }
  if (line.target[2] != function[2]) {
    text += fmt::format("jfn={}\n", spell(NameKind::kFunction, line.target[2]));
  }
  const std::string counts = line.kind == Record::Kind::kJump
                                 ? fmt::format("jump={}", amounts.count)
                                 : fmt::format("jcnd={}/{}", amounts.count, amounts.executed);
  return text + fmt::format("{} {}\n{}\n", counts, target, site);
}

}  // namespace jitfix::callgrind
