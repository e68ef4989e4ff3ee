#include "symbols/jitdump_lines.h"

#include <algorithm>

#include "io/bytes.h"
#include "support/text.h"

namespace jitfix::symbols {
namespace {

constexpr std::size_t kNumberBytes = 16;
constexpr std::size_t kMostPadding = 7;
constexpr std::string_view kSameFile = "\xff";

bool is_junk(std::string_view file) {
  return std::ranges::any_of(
      file, [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; });
}

/// The `length` bytes between a space and the `:LINE:COLUMN` that V8's names end in.
std::string_view file_in(std::string_view function, std::size_t length) {
  if (take_last_number(function)) take_last_number(function);
  if (length >= function.size() || function[function.size() - length - 1] != ' ') return {};
  return function.substr(function.size() - length);
}

/// The file that all rows stand for, if they have junk in its place.
std::string_view file_behind_junk(const LineTable& table, std::string_view function) {
  const std::string_view bytes = table.bytes;
  if (table.count == 0) return {};
  for (std::size_t row = bytes.size() / table.count;
       row > kNumberBytes + 1 && bytes.size() - row * table.count <= kMostPadding; --row) {
    const std::string_view written = bytes.substr(kNumberBytes, row - kNumberBytes - 1);
    const std::string_view file = file_in(function, written.size());
    bool fits = !file.empty() && printable(written) != written && !contains(function, written);
    for (std::size_t end = row; fits && end <= row * table.count; end += row) {
      fits = bytes[end - 1] == '\0';
    }
    if (fits) return file;
  }
  return {};
}

}  // namespace

std::optional<std::vector<LineRow>> LineTable::rows(std::string_view function,
                                                    SymbolSink& sink) const try {
  const std::string_view true_file = file_behind_junk(*this, function);
  ByteReader reader(bytes, order, sink.file());
  std::vector<LineRow> rows;
  std::string_view previous;
  std::string_view file;
  while (rows.size() < count) {
    const Address address = reader.u64();
    const std::uint32_t line = reader.u32();
    const std::uint32_t column = reader.u32();
    reader.skip(true_file.empty() ? 0 : true_file.size() + 1);
    const std::string_view written = true_file.empty() ? reader.c_string() : true_file;
    if (written != kSameFile && written != previous) {
      if (is_junk(written)) return std::nullopt;
      file = sink.keep_file_name(previous = written);
    }
    rows.push_back({address, {file, line, column}});
  }
  const bool has_only_padding_left =
      reader.rest().find_first_not_of('\0') == std::string_view::npos;
  if (reader.rest().size() > kMostPadding && !has_only_padding_left) return std::nullopt;
  return rows;
} catch (const ByteReader::Overrun&) {
  return std::nullopt;
}

}  // namespace jitfix::symbols
