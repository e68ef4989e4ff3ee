#include "io/xml.h"

#include "io/line_reader.h"
#include "support/limits.h"
#include "support/text.h"
#include "valgrind/frame.h"
#include "valgrind/valgrind.h"

namespace jitfix::valgrind {
namespace {

Likeness recognise_xml(std::string_view head) {
  return likeness_if(contains(head, "<valgrindoutput>"), Likeness::kStructure);
}

struct FrameElement {
  std::uint64_t begin = 0;
  std::optional<Address> address;
  std::string object;
  bool has_name = false;
  bool has_source = false;
  /// After `<ip>` and `<obj>`, where `<fn>` belongs.
  std::uint64_t insert_at = 0;
  /// What stands before `<ip>`, so that new elements are laid out like it.
  std::string spacing;
};

/// Copies the document, adding elements to the frames that get a name.
class XmlRewriter final : public XmlParser {
 public:
  XmlRewriter(Lookup& lookup, Input& input, Output& output)
      : XmlParser(input.name()), lookup_(lookup), output_(output) {}

  void add(const LineReader& lines) {
    if (held_.size() > limits::kLineBytes) throw lines.error("a frame or a comment never ends");
    held_ += lines.raw();
    if (!lines.ending().empty()) line_ending_ = lines.ending();
    feed(ascii_stand_in(lines.raw()), false);
    if (!frame_) write_up_to(parsed_up_to_);
    held_.erase(0, written_ - held_from_);
    held_from_ = written_;
  }

  void finish() {
    feed({}, true);
    write_up_to(held_from_ + held_.size());
  }

 private:
  void on_start(std::string_view name, XmlAttributes /*attributes*/) override {
    if (name == "stack") lookup_.begin_sample(1);
    if (name == "frame") frame_.emplace().begin = event_begin();
    if (frame_ && name == "ip" && trim(replace_all(text_, "\n", "")).empty()) {
      frame_->spacing = replace_all(text_, "\n", line_ending_);
    }
    text_.clear();
  }

  void on_text(std::string_view text) override {
    if (frame_ || !process_) text_ += text;
    if (!frame_) parsed_up_to_ = event_end();
  }

  void on_end(std::string_view name) override {
    if (name == "pid") process_ = parse_process_id(trim(text_));
    if (frame_ && name == "frame") finish_frame();
    if (frame_) note_field(name);
    if (!frame_) parsed_up_to_ = event_end();
    text_.clear();
  }

  void note_field(std::string_view name) {
    if (name == "ip") frame_->address = parse_hex(trim(text_));
    if (name == "obj") frame_->object = text_;
    if (name == "ip" || name == "obj") frame_->insert_at = event_end();
    if (name == "fn") frame_->has_name = true;
    if (name == "file") frame_->has_source = true;
  }

  void finish_frame() {
    const FrameElement frame = *std::exchange(frame_, std::nullopt);
    if (frame.has_name || !frame.address) return;
    const Answer answer = lookup_.name_frame(
        {.address = *frame.address, .process = process_, .memory = memory_of(frame.object)});
    if (!answer) return;
    write_up_to(frame.begin);
    const std::string_view text =
        std::string_view(held_).substr(frame.begin - held_from_, event_end() - frame.begin);
    const std::size_t insert_at = frame.insert_at - frame.begin;
    for (const Frame& inlined : answer.frames.first(answer.frames.size() - 1)) {
      output_.write(fmt::format("{}{}{}{}", text.substr(0, insert_at), elements_of(inlined, frame),
                                text.substr(insert_at), frame.spacing.empty() ? "" : line_ending_));
    }
    write_up_to(frame.insert_at);
    output_.write(elements_of(answer.frames.back(), frame));
  }

  static std::string elements_of(const Frame& named, const FrameElement& frame) {
    const auto element = [&](std::string_view name, std::string_view text) {
      return fmt::format("{0}<{1}>{2}</{1}>", frame.spacing, name, xml_escaped(text));
    };
    const auto& [file, line, column] = named.source;
    std::string elements = element("fn", named.function->name);
    if (file.empty() || frame.has_source) return elements;
    if (contains(file, "/")) elements += element("dir", file.substr(0, file.rfind('/')));
    return elements + element("file", base_name(file)) + element("line", std::to_string(line));
  }

  void write_up_to(std::uint64_t offset) {
    if (offset <= written_) return;
    output_.write(std::string_view(held_).substr(written_ - held_from_, offset - written_));
    written_ = offset;
  }

  Lookup& lookup_;
  Output& output_;
  std::string held_;
  std::uint64_t held_from_ = 0;  ///< Like the next two, an offset into the input.
  std::uint64_t written_ = 0;
  std::uint64_t parsed_up_to_ = 0;
  std::string line_ending_ = "\n";
  std::optional<FrameElement> frame_;
  std::optional<ProcessId> process_;
  std::string text_;
};

Rewritten rewrite_xml(const Job& job) {
  Lookup& lookup = job.lookup;
  lookup.coverage().set_unit("frames");
  Input& input = job.profile.input();
  LineReader lines(input);
  XmlRewriter rewriter(lookup, input, job.open_filter(lines));
  while (lines.next()) rewriter.add(lines);
  rewriter.finish();
  return {"less " + job.output_word()};
}

Survey survey_xml(Profile& profile, const SurveyOptions& /*options*/) {
  Recording recording{.is_live = profile.input().file().is_pipe()};
  std::string_view head = profile.input().window();
  head.remove_prefix(std::min(head.find("<pid>"), head.size()));
  take_prefix(head, "<pid>");
  if (const auto process = parse_process_id(take_until(head, '<'))) {
    recording.processes.insert(*process);
  }
  return {rewrite_xml, recording};
}

}  // namespace

Format xml_format() {
  return {.name = "valgrind-xml",
          .recognise = recognise_xml,
          .survey = survey_xml,
          .is_filter = true,
          .output_signature = R"(<ip>0x(?P<address>\w+)</ip>\s*(?:<obj>[^<]*</obj>\s*)?<fn>)"};
}

}  // namespace jitfix::valgrind
