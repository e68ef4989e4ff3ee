#include "oprofile/report/xml_tree.h"

#include <algorithm>
#include <vector>

#include "support/limits.h"
#include "support/text.h"

namespace jitfix::oprofile {
namespace {

class TreeBuilder final : public XmlParser {
 public:
  TreeBuilder(std::string_view bytes, const std::string& file, Element& root)
      : XmlParser(file), bytes_(bytes), root_(root) {}

 private:
  void on_start(std::string_view name, XmlAttributes attributes) override {
    Element& element = open_.empty() ? root_ : open_.back()->children.emplace_back();
    element.name = name;
    element.attributes = std::move(attributes);
    element.start_tag = bytes_.substr(event_begin(), event_end() - event_begin());
    element.line = line();
    open_.push_back(&element);
  }

  void on_text(std::string_view text) override {
    if (text != "\n") open_.back()->text += text;
  }

  void on_end(std::string_view /*name*/) override {
    open_.back()->text = std::string(trim(open_.back()->text));
    open_.pop_back();
  }

  std::string_view bytes_;
  Element& root_;
  std::vector<Element*> open_;
};

// NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth.
void write_element(const Element& element, std::string_view line_ending, Output& output) {
  const bool is_empty = element.text.empty() && element.children.empty();
  std::string tag(element.start_tag);
  if (tag.empty() || (tag.ends_with("/>") && !is_empty)) {
    tag = "<" + element.name + (element.attributes.empty() ? "" : " ");
    for (const auto& [key, value] : element.attributes) {
      tag += fmt::format(" {}=\"{}\"", key, xml_escaped(value));
    }
    tag += is_empty ? "/>" : ">";
  }
  output.write(tag);
  output.write(line_ending);
  if (tag.ends_with("/>")) return;
  output.write(xml_escaped(element.text));
  for (const Element& child : element.children) write_element(child, line_ending, output);
  output.write(fmt::format("</{}>{}", element.name, line_ending));
}

}  // namespace

std::string_view Element::attribute(std::string_view key) const {
  const auto found = std::ranges::find(attributes, key, &XmlAttributes::value_type::first);
  return found != attributes.end() ? found->second : std::string_view();
}

void Element::set_attribute(std::string_view key, std::string value) {
  if (attribute(key) == value) return;
  start_tag = {};
  const auto found = std::ranges::find(attributes, key, &XmlAttributes::value_type::first);
  (found != attributes.end() ? *found : attributes.emplace_back(key, "")).second = std::move(value);
}

Element* Element::child(std::string_view child_name) {
  const auto found = std::ranges::find(children, child_name, &Element::name);
  return found != children.end() ? &*found : nullptr;
}

XmlTree::XmlTree(std::string_view bytes, const std::string& file) {
  TreeBuilder builder(bytes, file, root);
  for (std::size_t at = 0; at < bytes.size(); at += limits::kLineBytes) {
    builder.feed(bytes.substr(at, limits::kLineBytes), false);
  }
  builder.feed({}, true);
  prologue = bytes.substr(0, offset_in(bytes, root.start_tag));
}

void XmlTree::write(Output& output) const {
  output.write(prologue);
  write_element(root, prologue.ends_with("\r\n") ? "\r\n" : "\n", output);
}

}  // namespace jitfix::oprofile
