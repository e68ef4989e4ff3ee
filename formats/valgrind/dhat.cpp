#include <nlohmann/json.hpp>

#include "io/splicer.h"
#include "support/text.h"
#include "valgrind/frame.h"
#include "valgrind/valgrind.h"

namespace jitfix::valgrind {
namespace {

using nlohmann::json;

Likeness recognise_dhat(std::string_view head) {
  return likeness_if(contains(head, "\"dhatFileVersion\""), Likeness::kStructure);
}

/// Checks the whole document, and keeps only its top level.
json parse_top_level(Input& input) {
  const std::string_view text = input.read_all();
  try {
    return json::parse(text, [](int depth, json::parse_event_t, json&) { return depth <= 1; });
  } catch (const json::parse_error& error) {
    throw error_at_line(input.name(), count_lines(text.substr(0, error.byte)) + 1,
                        fmt::format("the JSON is malformed or cut off, at {}",
                                    excerpt(text.substr(std::min(error.byte - 1, text.size())))));
  } catch (const json::out_of_range&) {
    throw Error("{}: the JSON holds a number that is too large", input.name());
  }
}

/// Removes and returns the next JSON string's content, still escaped.
std::string_view take_string(std::string_view& text) {
  take_until(text, '"');
  std::size_t length = 0;
  while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2U : 1U;
  const std::string_view content = text.substr(0, length);
  text.remove_prefix(std::min(text.size(), length + 1));
  return content;
}

Rewritten rewrite_dhat(const Job& job) {
  FrameNamer namer(job.resolver);
  Input& input = job.profile.input();
  std::string_view rest = input.read_all();
  Splicer document(job.destination.open(input.encoding()), rest);
  bool in_frame_table = false;
  while (!rest.empty()) {
    const std::string_view text = take_string(rest);
    if (trim_left(rest).starts_with(':')) in_frame_table = text == "ftbl";
    const auto frame = in_frame_table ? find_text_frame(text) : std::nullopt;
    const auto name = frame ? namer.name_of(*frame, std::nullopt) : std::nullopt;
    if (!name) continue;

    const std::string quoted = json(*name).dump();
    document.replace(frame->placeholder, std::string_view(quoted).substr(1, quoted.size() - 2));
  }
  document.finish();
  return {namer.coverage(), "dh_view.html, and load " + job.output_word()};
}

ProfileInfo inspect_dhat(Profile& profile, const FormatOptions& /*options*/) {
  const json document = parse_top_level(profile.input());
  Recording recording;
  if (document.contains("pid") && document["pid"].is_number_unsigned()) {
    recording.processes.insert(document["pid"].get<ProcessId>());
  }
  return {rewrite_dhat, recording};
}

}  // namespace

Format dhat_format() { return {"dhat", recognise_dhat, inspect_dhat}; }

}  // namespace jitfix::valgrind
