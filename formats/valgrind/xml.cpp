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

/// Copies the document, adding elements to the frames that get a name.
class XmlRewriter final : public XmlParser {
 public:
  XmlRewriter(FrameNamer& namer, Input& input, Output& output)
      : XmlParser(input.name()), namer_(namer), output_(output) {}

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
  struct Frame {
    std::optional<Address> address;
    std::string object;
    bool has_name = false;
    bool has_source = false;
    /// After `<ip>` and `<obj>`, where `<fn>` belongs.
    std::uint64_t insert_at = 0;
    /// What stands before `<ip>`, so that new elements are laid out like it.
    std::string spacing;
  };

  void on_start(std::string_view name, XmlAttributes /*attributes*/) override {
    if (name == "stack") namer_.begin_stack(1);
    if (name == "frame") frame_ = Frame{};
    if (frame_ && name == "ip" && trim(replace_all(text_, "\n", "")).empty()) {
      frame_->spacing = replace_all(text_, "\n", line_ending_);
    }
    text_.clear();
  }

  void on_text(std::string_view text) override {
    if (frame_) text_ += text;
    if (!frame_) parsed_up_to_ = event_end();
  }

  void on_end(std::string_view name) override {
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
    const Frame frame = *std::exchange(frame_, std::nullopt);
    if (frame.has_name || !frame.address) return;
    const Answer answer = namer_.name(*frame.address, frame.object, std::nullopt);
    if (!answer) return;
    const auto& [function, source] = answer.frames.front();

    write_up_to(frame.insert_at);
    const auto element = [&](std::string_view name, std::string_view text) {
      output_.write(fmt::format("{0}<{1}>{2}</{1}>", frame.spacing, name, xml_escaped(text)));
    };
    element("fn", function->name);
    if (source.file.empty() || frame.has_source) return;
    const std::size_t slash = source.file.rfind('/');
    if (slash != std::string_view::npos) element("dir", source.file.substr(0, slash));
    element("file", base_name(source.file));
    element("line", std::to_string(source.line));
  }

  void write_up_to(std::uint64_t offset) {
    if (offset <= written_) return;
    output_.write(std::string_view(held_).substr(written_ - held_from_, offset - written_));
    written_ = offset;
  }

  FrameNamer& namer_;
  Output& output_;
  std::string held_;
  std::uint64_t held_from_ = 0;  ///< Like the next two, an offset into the input.
  std::uint64_t written_ = 0;
  std::uint64_t parsed_up_to_ = 0;
  std::string line_ending_ = "\n";
  std::optional<Frame> frame_;
  std::string text_;
};

Rewritten rewrite_xml(const Job& job) {
  FrameNamer namer(job.resolver, "frames");
  Input& input = job.profile.input();
  LineReader lines(input);
  XmlRewriter rewriter(namer, input, open_filter(job, input, lines));
  while (lines.next()) rewriter.add(lines);
  rewriter.finish();
  return {namer.coverage(), "less " + job.output_word()};
}

ProfileInfo inspect_xml(Profile& profile, const FormatOptions& /*options*/) {
  Recording recording;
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
          .inspect = inspect_xml,
          .is_filter = true};
}

}  // namespace jitfix::valgrind
