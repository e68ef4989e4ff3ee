#include "io/xml.h"

#include <expat.h>

#include <new>

#include "support/error.h"
#include "support/limits.h"
#include "support/text.h"

namespace jitfix {

std::string xml_escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\t': result += "&#9;"; break;
      default: result += c;
    }
  }
  return result;
}

template <typename Handler>
void XmlParser::guarded(void* self, Handler handler) {
  auto& parser = *static_cast<XmlParser*>(self);
  if (parser.failure_) return;
  try {
    handler(parser);
  } catch (...) {
    parser.failure_ = std::current_exception();
    XML_StopParser(parser.parser_.get(), XML_FALSE);
  }
}

XmlParser::XmlParser(std::string file)
    : file_(std::move(file)), parser_(XML_ParserCreate("UTF-8"), &XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** pairs) {
    guarded(self, [&](XmlParser& parser) {
      if (++parser.depth_ > limits::kXmlDepth) {
        throw error_at_line(
            parser.file_, parser.line(),
            fmt::format("elements nest deeper than the limit of {}", limits::kXmlDepth));
      }
      XmlAttributes attributes;
      for (; *pairs != nullptr; pairs += 2) attributes.emplace_back(pairs[0], pairs[1]);
      parser.on_start(name, std::move(attributes));
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* self, const char* name) {
    guarded(self, [&](XmlParser& parser) {
      --parser.depth_;
      parser.on_end(name);
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int length) {
    guarded(self, [&](XmlParser& parser) {
      parser.on_text({text, static_cast<std::size_t>(length)});
    });
  });
  XML_SetEntityDeclHandler(parser_.get(), [](void* self, auto... /*declaration*/) {
    guarded(self, [](XmlParser& parser) {
      throw error_at_line(parser.file_, parser.line(), "entity declarations are not accepted");
    });
  });
}

void XmlParser::feed(std::string_view bytes, bool last) {
  const XML_Status status =
      XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), last ? 1 : 0);
  if (failure_) std::rethrow_exception(failure_);
  if (status == XML_STATUS_OK) return;
  const char* cause = XML_ErrorString(XML_GetErrorCode(parser_.get()));
  throw error_at_line(file_, line(), fmt::format("the XML is malformed or cut off ({})", cause));
}

// Expat 2.9 deprecates three functions in favour of ones that return 64 bits.
#if XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION >= 209
#define JITFIX_EXPAT_WIDEST(function) function##64
#else
#define JITFIX_EXPAT_WIDEST(function) function
#endif

std::uint64_t XmlParser::event_begin() const {
  return static_cast<std::uint64_t>(JITFIX_EXPAT_WIDEST(XML_GetCurrentByteIndex)(parser_.get()));
}

std::uint64_t XmlParser::event_end() const {
  const auto size = JITFIX_EXPAT_WIDEST(XML_GetCurrentByteCount)(parser_.get());
  return event_begin() + static_cast<std::uint64_t>(size);
}

std::uint64_t XmlParser::line() const {
  return JITFIX_EXPAT_WIDEST(XML_GetCurrentLineNumber)(parser_.get());
}

}  // namespace jitfix
