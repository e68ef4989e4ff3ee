#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <string_view>

#include "io/output.h"
#include "io/xml.h"

namespace jitfix::oprofile {

/// An element of opreport's XML, which holds either text or other elements.
struct Element {
  std::string name;
  XmlAttributes attributes = {};
  std::string text = {};
  std::list<Element> children = {};
  /// The start tag as it was read; empty for an element that is new or has new attributes.
  std::string_view start_tag = {};
  std::uint64_t line = 0;

  /// Empty if there is no such attribute.
  std::string_view attribute(std::string_view key) const;
  void set_attribute(std::string_view key, std::string value);
  /// The first child of that name, or null.
  Element* child(std::string_view child_name);
};

struct XmlTree {
  /// `bytes`, the content of `file`, must outlive the tree.
  XmlTree(std::string_view bytes, const std::string& file);

  /// Prints the tree with opreport's layout.
  void write(Output& output) const;

  std::string_view prologue;
  Element root;
};

}  // namespace jitfix::oprofile
