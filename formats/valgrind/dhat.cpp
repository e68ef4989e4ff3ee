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

/// Checks the whole document, and keeps its top level and the bytes and frames of its stacks.
json parse_outline(Input& input) {
  const std::string_view text = input.read_all();
  try {
    return json::parse(ascii_stand_in(text), [](int depth, json::parse_event_t event, json& key) {
      return depth <= 1 || event != json::parse_event_t::key || key == "tb" || key == "fs";
    });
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

/// A stack lists indices into the table of frames, innermost first.
void book_stacks(const json& document, FrameNamer& namer) {
  const auto frames = document.find("ftbl");
  const auto stacks = document.find("pps");
  if (frames == document.end() || stacks == document.end() || !frames->is_array()) return;
  for (const json& stack : *stacks) {
    if (!stack.contains("fs")) continue;
    namer.begin_stack(
        stack.contains("tb") && stack["tb"].is_number_unsigned() ? stack["tb"].get<Cost>() : 0);
    for (const json& index : stack["fs"]) {
      if (namer.is_booked() || !index.is_number_unsigned() || index >= frames->size()) break;
      const auto* text = (*frames)[index.get<std::size_t>()].get_ptr<const std::string*>();
      if (const auto frame = text != nullptr ? find_text_frame(*text) : std::nullopt) {
        namer.name_of(*frame, std::nullopt);
      }
    }
  }
}

Rewritten rewrite_dhat(const Job& job, const json& outline) {
  FrameNamer namer(job.resolver, "bytes");
  book_stacks(outline, namer);
  Input& input = job.profile.input();
  std::string_view rest = input.read_all();
  Splicer document(job.destination.open(input.encoding()), rest);
  bool in_frame_table = false;
  while (!rest.empty()) {
    const std::string_view text = take_string(rest);
    if (trim_left(rest).starts_with(':')) in_frame_table = text == "ftbl";
    const auto frame = in_frame_table ? find_text_frame(text) : std::nullopt;
    namer.begin_stack(0);
    const auto name = frame ? namer.name_of(*frame, std::nullopt) : std::nullopt;
    if (!name) continue;

    const std::string quoted = json(*name).dump();
    document.replace(frame->placeholder, std::string_view(quoted).substr(1, quoted.size() - 2));
  }
  document.finish();
  return {namer.coverage(), "dh_view.html, and load " + job.output_word()};
}

ProfileInfo inspect_dhat(Profile& profile, const FormatOptions& /*options*/) {
  json document = parse_outline(profile.input());
  Recording recording;
  if (document.contains("pid") && document["pid"].is_number_unsigned()) {
    recording.processes.insert(document["pid"].get<ProcessId>());
  }
  return {[outline = std::move(document)](const Job& job) { return rewrite_dhat(job, outline); },
          recording};
}

}  // namespace

Format dhat_format() { return {"dhat", recognise_dhat, inspect_dhat}; }

}  // namespace jitfix::valgrind
