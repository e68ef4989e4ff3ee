#include "source_maps/source_map.h"

#include <algorithm>
#include <array>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace jitfix::source_maps {
namespace {

using Json = nlohmann::json;
using Base64Digits = boost::archive::iterators::binary_from_base64<const char*>;

/// Five bits a digit, lowest first, and a sixth if more follow. The lowest bit is the sign.
std::int64_t take_difference(std::string_view& digits) {
  constexpr int kMostBits = 35;
  std::int64_t value = 0;
  for (int shift = 0; shift < kMostBits && !digits.empty(); shift += 5) {
    const auto digit = static_cast<unsigned char>(*Base64Digits(digits.data()));
    digits.remove_prefix(1);
    value |= std::int64_t{digit & 31} << shift;
    if ((digit & 32) == 0) return (value & 1) != 0 ? -(value >> 1) : value >> 1;
  }
  throw Error("a number in its mappings is cut off or too long");
}

std::uint32_t checked(std::int64_t value, std::size_t first = 0, std::size_t end = Segment::kNone) {
  if (value < 0 || static_cast<std::size_t>(value) + first >= end) {
    throw Error("its mappings point outside the file");
  }
  return static_cast<std::uint32_t>(static_cast<std::size_t>(value) + first);
}

void add_strings(const Json& map, const char* key, std::string root,
                 std::vector<std::string>& strings) {
  if (!map.contains(key)) return;
  if (!root.empty() && !root.ends_with('/')) root += '/';
  for (const Json& one : map.at(key).get_ref<const Json::array_t&>()) {
    strings.push_back(one.is_null() ? "" : root + one.get<std::string>());
  }
}

/// Adds a map without sections, whose generated text begins at `start`.
void add_plain_map(const Json& json, const Position& start, SourceMap& map) {
  const std::size_t first_source = map.sources.size();
  const std::size_t first_name = map.names.size();
  const Json root = json.value("sourceRoot", Json());
  add_strings(json, "sources", root.is_null() ? "" : root.get<std::string>(), map.sources);
  add_strings(json, "names", "", map.names);
  std::string_view mappings = json.at("mappings").get_ref<const std::string&>();
  if (map.segments.empty()) {
    map.segments.reserve(1 + static_cast<std::size_t>(std::ranges::count_if(
                                 mappings, [](char c) { return c == ',' || c == ';'; })));
  }
  std::array<std::int64_t, 5> fields = {start.column};
  for (std::int64_t line = start.line; !mappings.empty(); ++line, fields[0] = 0) {
    for (std::string_view rest = take_until(mappings, ';'); !rest.empty();) {
      std::string_view digits = take_until(rest, ',');
      std::size_t count = 0;
      for (; !digits.empty() && count < fields.size(); ++count) {
        fields.at(count) += take_difference(digits);
      }
      if (!digits.empty() || (count != 1 && count < 4)) {
        throw Error("a segment of its mappings has a wrong length");
      }
      Segment& segment = map.segments.emplace_back(Segment{{checked(line), checked(fields[0])}});
      if (count == 1) continue;
      segment.source = checked(fields[1], first_source, map.sources.size());
      segment.original = {checked(fields[2]), checked(fields[3])};
      if (count == 5) segment.name = checked(fields[4], first_name, map.names.size());
    }
  }
}

void add_sections(const Json& sections, SourceMap& map) {
  for (const Json& section : sections.get_ref<const Json::array_t&>()) {
    const Json& offset = section.at("offset");
    const Position start{checked(offset.at("line").get<std::int64_t>()),
                         checked(offset.at("column").get<std::int64_t>())};
    // The section before must not reach into this one.
    map.segments.push_back({start});
    add_plain_map(section.at("map"), start, map);
  }
}

Json parse_json(std::string_view text) {
  // A server may put this line in front, to keep browsers from running the file.
  if (text.starts_with(")]}'")) take_line(text);
  constexpr int kDeepest = 16;
  return Json::parse(text, [](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kDeepest) throw Error("it is nested too deeply");
    return event != Json::parse_event_t::key || value != "sourcesContent";
  });
}

}  // namespace

const Segment* SourceMap::segment_at(const Position& generated) const {
  const auto next = std::ranges::upper_bound(segments, generated, {}, &Segment::generated);
  if (next == segments.begin()) return nullptr;
  const Segment& segment = *std::prev(next);
  const bool is_mapped = segment.generated.line == generated.line &&
                         segment.source != Segment::kNone && !sources[segment.source].empty();
  return is_mapped ? &segment : nullptr;
}

/// Reads ECMA-426: JSON with `version` 3, and either `sections`, each with an `offset` and a `map`,
/// or `sources`, `sourceRoot`, `names` and `mappings`. In the last, `;` ends a generated line and
/// `,` a segment. A segment has a generated column, perhaps a source with a line and a column, and
/// perhaps a name. Each is the difference from the one before, in base 64.
SourceMap parse_source_map(std::string_view json) try {
  const Json whole = parse_json(json);
  if (whole.at("version") != 3) throw Error("it is not of version 3");
  SourceMap map;
  whole.contains("sections") ? add_sections(whole.at("sections"), map)
                             : add_plain_map(whole, {}, map);
  if (!std::ranges::is_sorted(map.segments, {}, &Segment::generated)) {
    std::ranges::stable_sort(map.segments, {}, &Segment::generated);
  }
  return map;
} catch (const Json::exception& error) {
  throw Error(
      "it is not a source map: {}",
      excerpt(std::string_view(error.what()).substr(std::string_view(error.what()).find(' ') + 1)));
} catch (const boost::archive::iterators::dataflow_exception&) {
  throw Error("its mappings hold a character that is not of base 64");
}

std::string content_of_data_url(std::string_view url) try {
  if (!take_until(url, ',').ends_with(";base64")) return percent_decoded(url);
  url = url.substr(0, url.find('='));
  using Bytes = boost::archive::iterators::transform_width<Base64Digits, 8, 6>;
  std::string content(url.size() * 6 / 8, '\0');
  std::copy_n(Bytes(url.data()), content.size(), content.begin());
  return content;
} catch (const boost::archive::iterators::dataflow_exception&) {
  throw Error("its data: URL holds a character that is not of base 64");
}

}  // namespace jitfix::source_maps
