#include "symbolize/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "support/error.h"

namespace jitfix {
namespace {

std::vector<Coverage::Row> hottest(std::vector<Coverage::Row> rows, std::size_t count,
                                   Coverage::Rank rank = &Coverage::Row::cost) {
  std::erase_if(rows, [](const Coverage::Row& row) { return row.cost == 0; });
  const auto end = rows.begin() + static_cast<std::ptrdiff_t>(std::min(count, rows.size()));
  std::partial_sort(rows.begin(), end, rows.end(), [&](const auto& a, const auto& b) {
    return std::tie(b.*rank, b.cost, a.label, a.into) < std::tie(a.*rank, a.cost, b.label, b.into);
  });
  rows.erase(end, rows.end());
  return rows;
}

}  // namespace

void Coverage::add(const Verdict& verdict, Address address, Cost cost, bool is_own) {
  const Function* function = verdict.function;
  if (is_own) own_costs_.add(verdict, cost);
  add_checked(anonymous_, cost);
  if (!is_own) in_native_callees_ += cost;
  if (verdict.process_without_symbols != 0 && cost != 0) {
    processes_without_symbols_[verdict.process_without_symbols] += cost;
  }
  if (function == nullptr) {
    if (cost != 0) unnamed_[address] += cost;
    return;
  }
  named_ += cost;
  if (verdict.certainty == Certainty::kShared) shared_ += cost;
  if (verdict.certainty == Certainty::kInferred && cost != 0) {
    inferred_ += cost;
    assumptions_[verdict.assumption] += cost;
  }
  if (function->index >= costs_.size()) costs_.resize(function->index + 1);
  std::optional<Cost>& sum = costs_[function->index];
  if (!sum) {
    functions_.emplace_back(function->index, function->name.size());
    names_ += function->name;
  }
  sum = sum.value_or(0) + cost;
  if (!is_own) native_costs_[function->index] += cost;
  if (verdict.inlined == nullptr) return;
  Row& row = inlined_[{verdict.inlined->index, function->index}];
  if (row.label.empty()) row = {verdict.inlined->name, 0, 0, function->name};
  row.cost += cost;
  if (is_own) row.own += cost;
}

void Coverage::add_unplaced(const std::string& object, Cost cost, bool is_own) {
  if (is_own) own_costs_.add({}, cost);
  add_checked(anonymous_, cost);
  if (!is_own) in_native_callees_ += cost;
  unplaced_[object] += cost;
}

double Coverage::percent() const { return anonymous_ == 0 ? 100 : percent_of(named_, anonymous_); }

double Coverage::certain_percent() const {
  return anonymous_ == 0 ? 100 : percent_of(named_ - shared_ - inferred_, anonymous_);
}

std::vector<Coverage::Row> Coverage::hottest_functions(std::size_t count, Rank rank) const {
  std::vector<Row> rows;
  rows.reserve(functions_.size());
  std::size_t begin = 0;
  for (const auto& [index, length] : functions_) {
    rows.push_back({names_.substr(begin, length), *costs_[index]});
    if (native_costs_.contains(index)) rows.back().own -= native_costs_.at(index);
    begin += length;
  }
  return hottest(std::move(rows), count, rank);
}

std::vector<Coverage::Row> Coverage::hottest_inlined(std::size_t count, Rank rank) const {
  std::vector<Row> rows;
  rows.reserve(inlined_.size());
  for (const auto& [functions, row] : inlined_) rows.push_back(row);
  return hottest(std::move(rows), count, rank);
}

std::vector<Coverage::Row> Coverage::hottest_unnamed(std::size_t count) const {
  std::vector<Row> rows;
  for (const auto& [address, cost] : unnamed_) {
    rows.push_back({fmt::format("{:#x}", address), cost});
  }
  for (const auto& [object, cost] : unplaced_) rows.push_back({object, cost});
  return hottest(std::move(rows), count);
}

double percent_of(Cost part, Cost whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

double shown_percent(double percent) { return std::floor(percent * 10) / 10; }

}  // namespace jitfix
