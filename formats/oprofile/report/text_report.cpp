#include <algorithm>
#include <map>

#include "oprofile/locator.h"
#include "oprofile/oprofile.h"
#include "oprofile/report/report.h"
#include "oprofile/report/text_table.h"
#include "support/text.h"

namespace jitfix::oprofile {
namespace {

using Row = TextTable::Row;
using Detail = TextTable::Detail;

Likeness recognise_text(std::string_view head) {
  const bool has_titles =
      head.starts_with("vma      samples") || contains(head, "\nvma      samples");
  const bool has_events = contains(head, "\nCounted ") || contains(head, "\nProfiling through");
  return likeness_if(has_titles || (has_events && contains(head, "CPU: ")), Likeness::kKeyword);
}

/// A row whose details are keys: that of an anonymous mapping, or of a file without symbols.
struct KeyedRow {
  Image image;
  std::string application;
};

std::optional<KeyedRow> parse_anonymous(std::string_view names) {
  const std::size_t mark = names.rfind(" (tgid:");
  if (mark == std::string_view::npos || mark == 0) return std::nullopt;
  const std::string_view label = names.substr(names.find_last_of(" \t", mark - 1) + 1);
  const auto image = parse_label(label);
  if (!image) return std::nullopt;
  names.remove_suffix(label.size());
  take_prefix(names, label);
  return KeyedRow{*image, std::string(trim(names))};
}

/// Such a row's symbol is the file's path, and its image that path or its last part.
std::optional<KeyedRow> parse_file(std::string_view names, bool has_image_column) {
  for (std::size_t at = names.rfind('/'); at != std::string_view::npos;
       at = at == 0 ? std::string_view::npos : names.rfind('/', at - 1)) {
    if (at > 0 && !is_blank(names[at - 1])) continue;
    const std::string_view path = names.substr(at);
    std::string_view before = names.substr(0, at);
    if (!has_image_column || take_prefix(before, path) || take_prefix(before, base_name(path))) {
      return KeyedRow{Image{std::string(path)}, std::string(trim(before))};
    }
  }
  return std::nullopt;
}

std::string spell_source(const SourceLine& source) {
  if (source.file.empty()) return "";
  return fmt::format("{}:{}", printable(base_name(source.file)), source.line);
}

class TextRewriter {
 public:
  TextRewriter(const Job& job, Input& input) : job_(job), table_(input), locator_(job) {}

  /// Returns whether anything has changed.
  bool name_rows() {
    std::vector<std::pair<Row*, KeyedRow>> keyed_rows;
    for (Row& row : table_.rows) {
      locator_.count_total(table_.main_cost(row.counts));
      if (contains(row.names, kJitObject)) continue;
      auto keyed = parse_anonymous(row.names);
      if (!keyed) keyed = parse_file(row.names, table_.has_image_column());
      if (!keyed) {
        std::string_view names = row.names;
        mention_root_option(take_word(names), job_.diagnostics);
        continue;
      }
      std::vector<std::uint64_t> keys;
      for (const Detail& detail : row.details) keys.push_back(detail.vma);
      locator_.observe(keyed->image, keys);
      if (locator_.is_of_interest(keyed->image)) keyed_rows.emplace_back(&row, *keyed);
    }
    locator_.settle();
    for (auto& [row, keyed] : keyed_rows) move_details(*row, keyed);
    return !named_.empty();
  }

  void write(Output& output) {
    std::erase_if(table_.rows, [](const Row& row) {
      return row.details.empty() && row.counts == TextTable::Counts(row.counts.size());
    });
    for (auto& [key, named] : named_) {
      for (auto& [address, detail] : named.details) named.row.details.push_back(std::move(detail));
      table_.rows.push_back(std::move(named.row));
    }
    table_.write(output);
  }

 private:
  struct NamedRow {
    Row row;
    std::map<Address, Detail> details;
  };

  void move_details(Row& row, const KeyedRow& keyed) {
    std::erase_if(row.details, [&](const Detail& detail) {
      const Locator::Found found = locator_.find(keyed.image, detail.vma);
      locator_.count(keyed.image, found, table_.main_cost(detail.counts));
      if (found.answer) move_detail(detail, row, found, keyed.application);
      return static_cast<bool>(found.answer);
    });
  }

  void move_detail(const Detail& detail, Row& from, const Locator::Found& found,
                   const std::string& application) {
    const Function& function = *found.answer.function;
    const TextTable::Counts zeros(detail.counts.size());
    auto& [row, details] = named_[{function.index, application}];
    if (details.empty()) {
      row = {kLastAddress, zeros, spell_source(found.answer.frames.back().declared),
             table_.spell_names(kJitObject, application, function.printable_name())};
    }
    row.vma = std::min(row.vma, found.answer.code.first);
    const std::string source = spell_source(found.answer.source());
    Detail& moved =
        details.try_emplace(found.address, Detail{found.address, zeros, source}).first->second;

    for (std::size_t index = 0; index < zeros.size(); ++index) {
      const Cost count = detail.counts[index];
      if (count > from.counts[index]) {
        throw Error("{}: the details of {} add up to more than the row itself", job_.profile.name(),
                    excerpt(from.names));
      }
      from.counts[index] -= count;
      row.counts[index] += count;
      moved.counts[index] += count;
    }
  }

  const Job& job_;
  TextTable table_;
  Locator locator_;
  std::map<std::pair<std::uint32_t, std::string>, NamedRow> named_;
};

Rewritten rewrite_text(const Job& job) {
  Input& input = job.profile.input();
  Output& output = job.destination.open(input.encoding());
  TextRewriter rewriter(job, input);
  if (rewriter.name_rows()) {
    rewriter.write(output);
  } else {
    input.rewind();
    output.copy_rest_of(input);
  }
  return {"less " + job.output_word()};
}

}  // namespace

Format text_format() {
  return {.name = "opreport",
          .recognise = recognise_text,
          .survey = survey_report<rewrite_text>,
          .takes = {.maps = true},
          .output_signature = R"(\s\[jit\]\s)"};
}

}  // namespace jitfix::oprofile
