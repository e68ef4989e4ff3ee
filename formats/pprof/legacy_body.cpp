#include "pprof/legacy_body.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "io/bytes.h"
#include "support/limits.h"
#include "support/text.h"

namespace jitfix::pprof {
namespace {

using Kind = LegacyBody::Kind;
constexpr std::size_t kHeaderWords = 5;

struct WordFormat {
  std::size_t bytes;
  std::endian order;
  bool is_java;
};

std::optional<WordFormat> word_format_of(std::string_view head) {
  for (const std::size_t bytes : {std::size_t{8}, std::size_t{4}}) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
      std::string expected;
      for (const unsigned word : {0U, 3U}) append_number(expected, word, bytes, order);
      if (!head.starts_with(expected) || head.size() < 3 * bytes) continue;
      const std::uint64_t kind = ByteReader(head.substr(2 * bytes), order, "").number(bytes);
      if (kind <= 1) return WordFormat{bytes, order, kind == 1};
    }
  }
  return std::nullopt;
}

std::optional<Kind> kind_of(std::string_view head) {
  if (word_format_of(head)) return Kind::kCpu;
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  if (head.starts_with("heap profile:")) return Kind::kHeap;
  if (head.starts_with("heap_v2/")) return Kind::kJemalloc;
  if (head.starts_with("--- contention") || head.starts_with("--- mutex")) return Kind::kContention;
  return std::nullopt;
}

/// The oldest title gives twice the mean distance between two sampled bytes.
double sampling_period_in(std::string_view title) {
  if (contains(title, "@")) take_until(title, '@');
  const std::string_view kind = trim(take_until(title, '/'));
  const auto period = static_cast<double>(parse_decimal(take_word(title)).value_or(0));
  if (kind == "heap") return period / 2;
  return kind == "heap_v2" || kind == "heapz_v2" ? period : 0;
}

bool opens_map(std::string_view line) {
  return line.starts_with("MAPPED_LIBRARIES:") || line.starts_with("--- Memory map:");
}

/// Blank lines, comments, contention's `key = value`, and jemalloc's counts.
bool is_without_stack(std::string_view line) {
  return line.empty() || line.starts_with('#') || contains(line, "=") ||
         (line.starts_with('t') && contains(line, ":")) || line.starts_with("f:");
}

}  // namespace

std::int64_t rounded(double value) {
  constexpr double kLargest = 1e18;
  return std::llround(std::clamp(value, -kLargest, kLargest));
}

bool LegacyBody::recognises(std::string_view head) { return kind_of(head).has_value(); }

LegacyBody::LegacyBody(std::string_view bytes, std::size_t start, std::string file)
    : bytes_(bytes), start_(start), file_(std::move(file)) {
  const auto kind = kind_of(bytes.substr(start));
  if (!kind) {
    throw error_at_byte(file_, start, "not the header of a gperftools or jemalloc profile");
  }
  kind_ = *kind;
  if (const auto words = word_format_of(bytes.substr(start))) {
    word_bytes_ = words->bytes;
    order_ = words->order;
    is_java_ = words->is_java;
  } else {
    std::string_view rest = bytes.substr(bytes.find_first_not_of(" \t\r\n", start));
    sampling_period_ = sampling_period_in(take_line(rest));
  }
  const auto ignore = [](const Stack&) {};
  std::tie(end_, has_map_) = kind_ == Kind::kCpu ? walk_words(ignore) : walk_rows(ignore);
}

void LegacyBody::for_each_stack(const Visitor& visit) const {
  if (is_java_) return;
  kind_ == Kind::kCpu ? walk_words(visit) : walk_rows(visit);
}

std::pair<std::size_t, bool> LegacyBody::walk_words(const Visitor& visit) const {
  ByteReader reader(bytes_.substr(start_), order_, file_, start_);
  reader.skip(kHeaderWords * word_bytes_);
  Stack stack;
  while (!reader.rest().empty()) {
    stack.cost = reader.number(word_bytes_);
    const std::uint64_t depth = reader.number(word_bytes_);
    if (depth > limits::kStackDepth) {
      throw reader.error(
          fmt::format("a stack is deeper than the limit of {}; the profile is damaged",
                      with_commas(limits::kStackDepth)));
    }
    stack.frames.clear();
    while (stack.frames.size() < depth) {
      const std::string_view spelling = reader.rest().substr(0, word_bytes_);
      stack.frames.push_back({reader.number(word_bytes_), spelling});
    }
    if (stack.cost == 0 && depth == 1 && stack.frames.front().address == 0) {
      return {reader.offset(), true};
    }
    visit(stack);
  }
  return {bytes_.size(), false};
}

std::pair<std::size_t, bool> LegacyBody::walk_rows(const Visitor& visit) const {
  std::string_view rest = bytes_.substr(bytes_.find_first_not_of(" \t\r\n", start_));
  std::string_view row = take_line(rest);
  Stack stack;
  while (!rest.empty()) {
    row = trim(take_line(rest));
    if (opens_map(row)) return {offset_in(bytes_, rest), true};
    if (is_without_stack(row)) continue;
    parse_row(row, rest, stack);
    visit(stack);
  }
  if (!bytes_.ends_with('\n')) throw malformed(row, "the profile is cut off");
  return {bytes_.size(), false};
}

void LegacyBody::parse_row(std::string_view row, std::string_view following, Stack& stack) const {
  std::string_view frames = row;
  std::string_view counts = take_until(frames, '@');
  if (kind_ == Kind::kJemalloc) {
    following.remove_prefix(std::min(following.find("t*:"), following.size()));
    counts = take_line(following);
    take_until(counts, ':');
  }
  stack.counts = counts;
  const auto objects =
      kind_ != Kind::kContention ? parse_decimal(trim(take_until(counts, ':'))) : std::nullopt;
  counts = take_until(counts, '[');
  const std::string_view cost = take_word(counts);
  // The difference of two heap profiles can be negative.
  const auto parsed = cost.starts_with('-') ? std::optional<Cost>(0) : parse_decimal(cost);
  if (!contains(row, "@") || !parsed) throw malformed(row, "not a row of counts and addresses");

  const double scale =
      scale_of(static_cast<double>(objects.value_or(0)), static_cast<double>(*parsed));
  stack.cost =
      scale == 1 ? *parsed : static_cast<Cost>(rounded(static_cast<double>(*parsed) * scale));
  stack.frames.clear();
  for (auto word = take_word(frames); !word.empty(); word = take_word(frames)) {
    const auto address = parse_hex(word);
    if (!address) throw malformed(row, "a malformed address");
    if (stack.frames.size() == limits::kStackDepth) throw malformed(row, "deeper than the limit");
    stack.frames.push_back({*address, word});
  }
}

/// An allocation is sampled with a chance that grows with its size.
double LegacyBody::scale_of(double objects, double bytes) const {
  if (sampling_period_ <= 1 || objects <= 0 || bytes <= 0) return 1;
  return 1 / -std::expm1(-bytes / objects / sampling_period_);
}

std::uint64_t LegacyBody::period() const {
  return ByteReader(bytes_.substr(start_ + 3 * word_bytes_), order_, file_).number(word_bytes_);
}

std::uint64_t LegacyBody::setting(std::string_view key) const {
  for (std::string_view rest = bytes_.substr(start_, end_ - start_); !rest.empty();) {
    std::string_view value = take_line(rest);
    if (trim(take_until(value, '=')) == key) return parse_decimal(trim(value)).value_or(0);
  }
  return 0;
}

Error LegacyBody::malformed(std::string_view row, std::string_view cause) const {
  const std::string_view before = bytes_.substr(0, offset_in(bytes_, row));
  return error_at_byte(
      file_, before.size(),
      fmt::format("line {}: {}: {}", count_lines(before) + 1, cause, excerpt(row)));
}

std::string LegacyBody::spell(Address address) const {
  if (kind_ != Kind::kCpu) return fmt::format("{:#x}", address);
  std::string word;
  append_number(word, address, word_bytes_, order_);
  return word;
}

std::string_view LegacyBody::unit() const {
  if (kind_ == Kind::kCpu) return "samples";
  return kind_ == Kind::kContention ? "cycles" : "bytes";
}

std::string LegacyBody::map_opening() const {
  if (has_map_) {
    return (kind_ == Kind::kCpu && map_text().empty()) || bytes_.ends_with('\n') ? "" : "\n";
  }
  if (kind_ == Kind::kCpu) return spell(0) + spell(1) + spell(0);
  return kind_ == Kind::kContention ? "--- Memory map: ---\n" : "\nMAPPED_LIBRARIES:\n";
}

}  // namespace jitfix::pprof
