#include <algorithm>
#include <deque>
#include <utility>

#include "support/text.h"
#include "symbols/lines.h"
#include "symbols/list_line.h"
#include "symbols/range_notes.h"
#include "symbols/readers.h"

namespace jitfix::symbols {
namespace {

/// The lines that fit only one of the two meanings.
struct Votes {
  std::uint64_t count = 0;
  std::uint64_t first_line = 0;

  void add(std::uint64_t line) {
    if (count++ == 0) first_line = line;
  }
};

/// The letter of `nm -S`.
bool begins_with_type(const ListLine& line) {
  return line.is_padded && line.name.size() > 2 && is_letter(line.name[0]) &&
         is_blank(line.name[1]);
}

/// In decimal or hexadecimal, between the end and the name.
bool begins_with_size(const ListLine& line) {
  std::string_view rest = line.name;
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t,;|"));
  const auto size = static_cast<std::uint64_t>(line.second - line.start);
  return word.size() < rest.size() && (parse_decimal(word) == size || parse_hex(word) == size);
}

/// No JIT makes such a piece of code. Half of a torn line looks like one, and would name anything.
bool is_absurd(const Extent& extent) {
  constexpr std::uint64_t kLarge = std::uint64_t{16} << 20;
  constexpr std::uint64_t kLargest = std::uint64_t{4} << 30;
  const std::uint64_t size = extent.last - extent.first;
  return size >= kLargest || (size >= kLarge && size > extent.first);
}

std::string_view after_first_column(std::string_view text) {
  return trim_left(text.substr(text.find_first_of(" \t,;|") + 1));
}

Extent extent_from(Address start, Wide second, SecondNumber meaning) {
  const Wide end = meaning == SecondNumber::kEnd ? second : start + second;
  if (end <= start || end - 1 > kLastAddress) return {};
  return {start, static_cast<Address>(end - 1)};
}

class TextListReader {
 public:
  explicit TextListReader(SymbolSink& sink) : sink_(sink) {}

  SecondNumber read(Input& input, std::optional<SecondNumber> given) {
    for_each_line(input, sink_,
                  [this](std::string_view line, std::uint64_t number) { read_line(line, number); });

    // Some lines of a profile or a log happen to begin with two numbers.
    constexpr std::uint64_t kTolerated = 20;
    const std::uint64_t unusable = sink_.skipped() - notes_.skipped();
    if (unusable > kTolerated + 4 * (entries_.size() + sink_.loaded())) {
      throw Error("{}: not a list of symbols ({}); to read a log, use --symbols-pattern",
                  sink_.file(), sink_.first_skipped());
    }
    // Ends that are taken for sizes make vast ranges, which would give names to unrelated code.
    if (given == SecondNumber::kSize && ends_.count > sizes_.count) {
      sink_.diagnostics().warn(
          "{}: the second numbers look like ends, but are read as sizes; try --symbols-format "
          "ranges",
          sink_.file());
    }
    const SecondNumber meaning = given ? *given : decide();
    finish(meaning, !given);
    return meaning;
  }

 private:
  struct Entry {
    Wide second = 0;
    Address start = 0;
    std::string_view name;
    std::uint64_t line = 0;
  };

  SecondNumber decide() const {
    if (has_notes_) return SecondNumber::kEnd;
    // A stray line, such as the rest of a name with a newline in it, can look like anything.
    constexpr std::uint64_t kOverwhelming = 9;
    const std::uint64_t minority = std::min(ends_.count, sizes_.count);
    if (minority * kOverwhelming > std::max(ends_.count, sizes_.count)) {
      throw Error(
          "{}: line {} reads as 'START END name' but line {} as 'START SIZE name'; say which is "
          "meant with --symbols-format ranges or --symbols-format perf-map",
          sink_.file(), ends_.first_line, sizes_.first_line);
    }
    const bool ends = ends_.count > sizes_.count || (sizes_.count == 0 && all_prefixed_);
    return ends ? SecondNumber::kEnd : SecondNumber::kSize;
  }

  /// Loads the entries. With `guessed`, a line that fits only the other meaning is skipped.
  void finish(SecondNumber meaning, bool guessed) {
    const bool has_extra_column =
        all_have_type_ || (all_have_size_ && meaning == SecondNumber::kEnd);
    for (; !entries_.empty(); entries_.pop_front()) {
      const auto& [second, start, name, line] = entries_.front();
      const bool outvoted = guessed && meaning == SecondNumber::kSize && second > start;
      const Extent extent = outvoted ? Extent{} : extent_from(start, second, meaning);
      if (extent.empty()) {
        sink_.skip(Place::line(line), why_unusable(meaning, outvoted));
      } else if (guessed && is_absurd(extent)) {
        sink_.skip(Place::line(line), fmt::format("its size of {} bytes is absurd; the line may be "
                                                  "torn (--symbols-format takes it as it is)",
                                                  with_commas(extent.last - extent.first + 1)));
      } else if (has_notes_ && entries_.size() == 1) {
        notes_.load(extent, name, Place::line(line));
      } else {
        sink_.load_kept({extent, has_extra_column ? after_first_column(name) : name},
                        Place::line(line));
      }
    }
  }

  static std::string_view why_unusable(SecondNumber meaning, bool outvoted) {
    if (outvoted) return "it has an end where the other lines have a size (see --symbols-format)";
    return meaning == SecondNumber::kEnd ? "the end is not above the start; if sizes are being "
                                           "read as ends, pass --symbols-format perf-map"
                                         : "the size is 0 or too large";
  }

  void read_line(std::string_view line, std::uint64_t number) {
    take_prefix(line, kByteOrderMark);  // Files get concatenated.
    std::string_view rest = trim(line);
    if (take_prefix(rest, "#+") && rest.size() > 1 && is_letter(rest[0]) && is_blank(rest[1])) {
      // Only range files have notes, so there is nothing left to decide.
      has_notes_ = true;
      finish(SecondNumber::kEnd, false);
      return notes_.read(rest, Place::line(number));
    }
    rest = trim(line);
    if (rest.empty() || rest.starts_with('#') || rest.starts_with("//")) return;

    const auto entry = parse_list_line(rest, has_remarks_, unquoted_);
    if (std::exchange(is_first_line_, false) && !entry && !parse_hex(take_word(rest)) &&
        printable(line) == line) {
      has_remarks_ = has_columns_after_name(line);
      return sink_.diagnostics().note("{}: line {} is taken for a title: {}", sink_.file(), number,
                                      excerpt(line));
    }
    if (entry) return add(*entry, number);
    // A spreadsheet's empty row.
    if (line.find_first_not_of(",; \t\"") == std::string_view::npos) return;
    notes_.end_range();
    sink_.skip(Place::line(number),
               sink_.skipped() > 0 ? std::string()
                                   : "not two hexadecimal numbers and a name: " + excerpt(line));
  }

  void add(const ListLine& line, std::uint64_t number) {
    if (has_notes_) {
      return notes_.load(extent_from(line.start, line.second, SecondNumber::kEnd), line.name,
                         Place::line(number));
    }
    entries_.push_back(
        {line.second, line.start, sink_.keep_name(line.name, Place::line(number)), number});
    all_prefixed_ = all_prefixed_ && line.second_has_prefix;
    all_have_type_ = all_have_type_ && begins_with_type(line);
    all_have_size_ = all_have_size_ && begins_with_size(line);
    // A number just below the start is more likely a reversed range than a size.
    if (line.second > line.start || line.second_is_end) {
      ends_.add(number);
    } else if (line.second != 0 && line.second <= line.start / 2) {
      sizes_.add(number);
    }
  }

  SymbolSink& sink_;
  std::deque<Entry> entries_;
  RangeNotes notes_{sink_};
  bool has_notes_ = false;
  Votes ends_;
  Votes sizes_;
  bool all_prefixed_ = true;
  bool all_have_type_ = true;
  bool all_have_size_ = true;
  bool has_remarks_ = false;
  std::string unquoted_;
  bool is_first_line_ = true;
};

}  // namespace

/// Reads a list with one piece of code per line. Both numbers are hexadecimal, with or without
/// `0x`, and the name is the rest of the line:
///
///     0xSTART 0xEND name     a range file; END is exclusive
///     START SIZE name        a perf map
///
/// Java's perf map has `0x` on both numbers, so spelling cannot tell the two apart. Unless
/// `meaning` is given, the numbers of the whole file decide: an end lies above its start, a size
/// far below.
SecondNumber read_text_list(Input& input, SymbolSink& sink, std::optional<SecondNumber> meaning) {
  return TextListReader(sink).read(input, meaning);
}

}  // namespace jitfix::symbols
