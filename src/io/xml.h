#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

struct XML_ParserStruct;

namespace jitfix {

/// `text` as it can stand in an element or between an attribute's double quotes.
std::string xml_escaped(std::string_view text);

using XmlAttributes = std::vector<std::pair<std::string, std::string>>;

/// Parses XML piece by piece, and says where in the input each event lies, so that a rewriter can
/// keep the bytes around it. A document that declares entities is refused: none is ever expanded
/// or fetched.
class XmlParser {
 public:
  explicit XmlParser(std::string file);
  virtual ~XmlParser() = default;

  /// Malformed XML is an Error with its line.
  void feed(std::string_view bytes, bool last);

 protected:
  virtual void on_start(std::string_view name, XmlAttributes attributes) = 0;
  virtual void on_end(std::string_view name) = 0;
  virtual void on_text(std::string_view text) = 0;

  /// The byte offsets of the event that is being handled.
  std::uint64_t event_begin() const;
  std::uint64_t event_end() const;
  std::uint64_t line() const;

 private:
  /// Exceptions must not pass through Expat, which is C.
  template <typename Handler>
  static void guarded(void* self, Handler handler);

  std::string file_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::size_t depth_ = 0;
  std::exception_ptr failure_;
};

}  // namespace jitfix
