#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.h"
#include "io/output.h"
#include "support/address.h"

namespace jitfix::oprofile {

/// The text of `opreport -l -d`: some lines about the events, a line of column titles, and a row
/// per symbol, each followed by an indented row per address.
///
///     vma      samples  %        image name               symbol name
///     00000000 1290     91.6193  anon (tgid:7 range:0x1000-0x1fff) anon (tgid:7
///     range:0x1000-0x1fff)
///       00000009 681      52.7907
///
/// The numeric columns repeat for each event, thread or CPU. Names overflow their columns.
class TextTable {
 public:
  using Counts = std::vector<Cost>;

  struct Detail {
    std::uint64_t vma = 0;
    Counts counts;
    std::string source;
  };

  struct Row {
    std::uint64_t vma = 0;
    Counts counts;
    std::string source;  ///< The `linenr info` column.
    std::string names;   ///< The columns after it, as they were printed.
    std::vector<Detail> details = {};
  };

  explicit TextTable(Input& input);

  /// Lays out the last columns, leaving out those that the table does not have.
  std::string spell_names(std::string_view image, std::string_view application,
                          std::string_view symbol) const;
  bool has_image_column() const { return has_image_; }
  /// The samples of the first event, over all threads or CPUs.
  Cost main_cost(const Counts& counts) const;
  /// Sorts the rows and prints them as opreport would, with the percentages worked out anew.
  void write(Output& output);

  std::vector<Row> rows;

 private:
  enum class Column : std::uint8_t { kSamples, kCumulativeSamples, kPercent, kCumulativePercent };

  void read_titles(std::string_view line);
  /// False if it is no row.
  bool read_row(std::string_view line);
  void find_totals();
  void sort_rows();
  std::string spell_numbers(const Counts& counts, const Counts& so_far, const Counts& totals) const;

  std::string preamble_;
  std::string trailer_;
  std::string line_ending_;
  std::vector<Column> columns_;  ///< Of all classes.
  std::size_t event_count_ = 0;
  bool has_source_ = false;
  bool has_image_ = false;
  bool has_application_ = false;
  bool wide_addresses_ = false;
  bool is_reversed_ = false;

  /// For each class, the largest count and the percentage printed beside it.
  std::vector<std::pair<Cost, std::string>> largest_;
  Counts totals_;
  bool has_global_percentages_ = false;
};

}  // namespace jitfix::oprofile
