#include "oprofile/report/text_table.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "io/line_reader.h"
#include "oprofile/report/report.h"
#include "support/text.h"
#include "symbolize/coverage.h"

namespace jitfix::oprofile {
namespace {

constexpr std::size_t kNumberWidth = 9;
constexpr std::size_t kCumulativeSamplesWidth = 14;
constexpr std::size_t kCumulativePercentWidth = 11;
constexpr std::size_t kSourceWidth = 28;
constexpr std::size_t kNameWidth = 25;
constexpr std::string_view kNoSource = "(no location information)";

std::string cell(std::string_view text, std::size_t width) {
  return std::string(text).append(text.size() < width ? width - text.size() : 1, ' ');
}

std::string spell_percent(Cost count, Cost total) {
  const double value = percent_of(count, total);
  if (count == 0 || total == 0) return "      0";
  const std::string text =
      value > 0.001 ? fmt::format("{:7.4f}", value) : fmt::format("{:7.1e}", value);
  return text.starts_with("100.") ? text.substr(0, text.size() - 1) : text;
}

void add_to(TextTable::Counts& sums, const TextTable::Counts& counts) {
  for (std::size_t index = 0; index < sums.size(); ++index) add_checked(sums[index], counts[index]);
}

}  // namespace

TextTable::TextTable(Input& input) {
  for (LineReader lines(input); lines.next();) {
    if (columns_.empty()) {
      preamble_ += lines.raw();
      line_ending_ = lines.ending();
      if (lines.text().starts_with("Counted ")) ++event_count_;
      if (lines.text().starts_with("vma")) read_titles(lines.text());
    } else if (trim(lines.text()).empty()) {
      trailer_ = lines.raw();
    } else if (!read_row(lines.text())) {
      throw lines.error("not a row of 'opreport -l -d'");
    }
  }
  if (std::ranges::all_of(rows, [](const Row& row) { return row.details.empty(); })) {
    throw report_lacks_addresses(input.name(), "-l -d");
  }
  const auto first_count = [](const Row& row) { return row.counts.front(); };
  is_reversed_ = std::ranges::is_sorted(rows, {}, first_count) &&
                 first_count(rows.front()) < first_count(rows.back());
  find_totals();
}

void TextTable::read_titles(std::string_view line) {
  has_source_ = contains(line, "linenr info");
  has_image_ = contains(line, "image name");
  has_application_ = contains(line, "app name");
  bool cumulative = false;
  for (const std::string& word : split_words(line)) {
    if (word == "samples" && !cumulative) largest_.emplace_back();
    if (!largest_.empty() && (word == "samples" || word == "%")) {
      const Column plain = word == "%" ? Column::kPercent : Column::kSamples;
      const Column summed = word == "%" ? Column::kCumulativePercent : Column::kCumulativeSamples;
      columns_.push_back(cumulative ? summed : plain);
    }
    cumulative = word == "cum.";
  }
}

bool TextTable::read_row(std::string_view line) {
  const bool is_detail = is_blank(line.front());
  const std::string_view vma_text = take_word(line);
  const auto vma = parse_hex(vma_text);
  if (!vma || (is_detail && rows.empty())) return false;
  wide_addresses_ = wide_addresses_ || vma_text.size() > 8;

  Counts counts;
  for (const Column column : columns_) {
    const std::string_view word = take_word(line);
    if (word.empty() || !is_digit(word.front())) return false;
    if (column == Column::kSamples) {
      const auto count = parse_decimal(word);
      if (!count) return false;
      counts.push_back(*count);
    }
    if (column != Column::kPercent) continue;
    const std::size_t index = counts.size() - 1;
    if (is_detail) {
      const std::string local = spell_percent(counts[index], rows.back().counts[index]);
      has_global_percentages_ = has_global_percentages_ || word != trim(local);
    } else if (counts[index] > largest_[index].first) {
      largest_[index] = {counts[index], std::string(word)};
    }
  }

  line = trim(line);
  if (is_detail) {
    rows.back().details.push_back({*vma, std::move(counts), std::string(line)});
    return true;
  }
  std::string_view source;
  if (has_source_) source = take_prefix(line, kNoSource) ? kNoSource : take_word(line);
  rows.push_back({*vma, std::move(counts), std::string(source), std::string(trim(line))});
  return true;
}

/// With a threshold, percentages are of more samples than the rows show.
void TextTable::find_totals() {
  totals_.resize(largest_.size());
  for (const Row& row : rows) add_to(totals_, row.counts);
  for (std::size_t index = 0; index < totals_.size(); ++index) {
    const auto& [count, printed] = largest_[index];
    if (printed.empty() || printed == trim(spell_percent(count, totals_[index]))) continue;
    const double total = 100 * static_cast<double>(count) / std::strtod(printed.c_str(), nullptr);
    if (total > static_cast<double>(totals_[index]) && total < 1e18) {
      totals_[index] = static_cast<Cost>(std::llround(total));
    }
  }
}

std::string TextTable::spell_names(std::string_view image, std::string_view application,
                                   std::string_view symbol) const {
  return (has_image_ ? cell(image, kNameWidth) : "") +
         (has_application_ ? cell(application, kNameWidth) : "") + std::string(symbol);
}

Cost TextTable::main_cost(const Counts& counts) const {
  return event_count_ > 1 ? counts.front() : std::accumulate(counts.begin(), counts.end(), Cost{0});
}

void TextTable::sort_rows() {
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::tie(b.counts.front(), a.names, a.vma) < std::tie(a.counts.front(), b.names, b.vma);
  });
  if (is_reversed_) std::reverse(rows.begin(), rows.end());
}

std::string TextTable::spell_numbers(const Counts& counts, const Counts& so_far,
                                     const Counts& totals) const {
  std::string text;
  std::size_t classes = 0;
  for (const Column column : columns_) {
    if (column == Column::kSamples) ++classes;
    const std::size_t index = classes - 1;
    switch (column) {
      case Column::kSamples: text += cell(std::to_string(counts[index]), kNumberWidth); break;
      case Column::kCumulativeSamples:
        text += cell(std::to_string(so_far[index]), kCumulativeSamplesWidth);
        break;
      case Column::kPercent:
        text += cell(spell_percent(counts[index], totals[index]), kNumberWidth);
        break;
      case Column::kCumulativePercent:
        text += cell(spell_percent(so_far[index], totals[index]), kCumulativePercentWidth);
        break;
    }
  }
  return text;
}

void TextTable::write(Output& output) {
  sort_rows();
  const auto is_high = [](const Row& row) { return row.vma > 0xffffffff; };
  const bool wide = wide_addresses_ || std::ranges::any_of(rows, is_high);
  const auto write_line = [&](std::string_view indent, std::uint64_t vma, std::string_view numbers,
                              std::string_view source, std::string_view names) {
    const std::string line = fmt::format(
        "{}{:0{}x} {}{}{}", indent, vma, wide ? 16 : 8, numbers,
        has_source_ ? cell(source.empty() ? kNoSource : source, kSourceWidth) : "", names);
    output.write(trim_right(line));
    output.write(line_ending_);
  };

  output.write(preamble_);
  Counts rows_so_far(totals_.size());
  for (const Row& row : rows) {
    add_to(rows_so_far, row.counts);
    write_line("", row.vma, spell_numbers(row.counts, rows_so_far, totals_), row.source, row.names);
    Counts so_far(totals_.size());
    for (const Detail& detail : row.details) {
      add_to(so_far, detail.counts);
      const Counts& totals = has_global_percentages_ ? totals_ : row.counts;
      write_line("  ", detail.vma, spell_numbers(detail.counts, so_far, totals), detail.source, "");
    }
  }
  output.write(trailer_);
}

}  // namespace jitfix::oprofile
