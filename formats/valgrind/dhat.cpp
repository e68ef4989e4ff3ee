#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <map>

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

/// A tool that has saved the file again may have written `5.0`.
std::uint64_t whole_number(const json& value, std::string_view file) {
  constexpr double kMostExact = 0x1p53;
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > kMostExact || std::floor(number) != number) {
    throw Error("{}: has {} where DHAT writes a whole number", file,
                value.is_structured() ? "a list or an object" : excerpt(value.dump()));
  }
  return static_cast<std::uint64_t>(number);
}

/// A stack lists indices into the table of frames, innermost first.
void book_stacks(const json& document, std::string_view file, Lookup& lookup) {
  const auto frames = document.find("ftbl");
  const auto stacks = document.find("pps");
  if (frames == document.end() || stacks == document.end() || !frames->is_array()) return;
  for (const json& stack : *stacks) {
    if (!stack.contains("fs")) continue;
    lookup.begin_sample(stack.contains("tb") ? whole_number(stack["tb"], file) : 0);
    for (const json& entry : stack["fs"]) {
      const std::uint64_t index = whole_number(entry, file);
      if (lookup.has_anonymous_frame() || index >= frames->size()) continue;
      const auto* text = (*frames)[index].get_ptr<const std::string*>();
      if (const auto frame = text != nullptr ? find_text_frame(*text) : std::nullopt) {
        names_of(*frame, lookup);
      }
    }
  }
}

/// Finds what to replace in a document. A frame that has inlined ones keeps its index for the
/// innermost, and the others go to the end of the table.
class DhatEdits {
 public:
  DhatEdits(std::string_view document, Lookup& lookup) {
    std::string_view key;
    std::vector<std::string_view> stacks;
    while (!document.empty()) {
      const std::string_view text = take_string(document);
      if (trim_left(document).starts_with(':')) {
        key = text;
        if (key == "fs") stacks.push_back(document.substr(0, document.find(']')));
      } else if (key == "ftbl" && !document.empty()) {
        add_frame(text, lookup);
      }
    }
    if (added_.empty()) return;
    edits[last_end_] = {std::string_view(last_end_, last_end_),
                        fmt::format("\n  ,\"{}\"", fmt::join(added_, "\"\n  ,\""))};
    for (const std::string_view stack : stacks) extend(stack);
  }

  std::map<const char*, std::pair<std::string_view, std::string>> edits;

 private:
  void add_frame(std::string_view text, Lookup& lookup) {
    const std::size_t index = frames_++;
    last_end_ = text.data() + text.size() + 1;
    const auto frame = find_text_frame(text);
    if (!frame) return;
    lookup.begin_stack(0);
    for (const std::string& name : names_of(*frame, lookup)) {
      const std::string quoted = json(name).dump();
      const std::string escaped = quoted.substr(1, quoted.size() - 2);
      if (edits.try_emplace(frame->placeholder.data(), frame->placeholder, escaped).second) {
        continue;
      }
      outer_frames_[index].push_back(added_.size());
      added_.push_back(with_name(text, *frame, escaped));
    }
  }

  void extend(std::string_view stack) {
    for (take_until(stack, '['); !stack.empty();) {
      std::string_view index = take_until(stack, ',');
      index.remove_prefix(std::min(index.find_first_not_of(" \t\r\n"), index.size()));
      index = index.substr(0, index.find_first_not_of("0123456789."));
      const auto outer =
          outer_frames_.find(parse_decimal(index.substr(0, index.find('.'))).value_or(frames_));
      if (outer == outer_frames_.end()) continue;
      std::string indices(index);
      for (const std::size_t added : outer->second) indices += fmt::format(",{}", frames_ + added);
      edits[index.data()] = {index, indices};
    }
  }

  std::size_t frames_ = 0;
  const char* last_end_ = nullptr;
  std::vector<std::string> added_;
  std::map<std::size_t, std::vector<std::size_t>> outer_frames_;  ///< Indices into `added_`.
};

Rewritten rewrite_dhat(const Job& job, const json& outline) {
  Lookup& lookup = job.lookup;
  lookup.coverage().set_unit("bytes");
  book_stacks(outline, job.profile.name(), lookup);
  Input& input = job.profile.input();
  const DhatEdits found(input.read_all(), lookup);
  Splicer document(job.destination.open(input.encoding()), input.window());
  for (const auto& [place, edit] : found.edits) document.replace(edit.first, edit.second);
  document.finish();
  return {"xdg-open /usr/libexec/valgrind/dh_view.html  # then load " + job.output_word()};
}

Survey survey_dhat(Profile& profile, const SurveyOptions& /*options*/) {
  json document = parse_outline(profile.input());
  Recording recording;
  if (document.contains("pid")) {
    recording.processes.insert(
        static_cast<ProcessId>(whole_number(document["pid"], profile.name())));
  }
  return {[outline = std::move(document)](const Job& job) { return rewrite_dhat(job, outline); },
          recording};
}

}  // namespace

Format dhat_format() {
  return {.name = "dhat",
          .recognise = recognise_dhat,
          .survey = survey_dhat,
          .output_signature = kNamedFrame};
}

}  // namespace jitfix::valgrind
