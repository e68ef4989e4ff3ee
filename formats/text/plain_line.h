#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitfix::text {

/// A line without its colour codes, time stamp and ending, which can be edited with them in place.
class PlainLine {
 public:
  struct Edit {
    std::string_view part;  ///< A view into `text()`. It may be empty.
    std::string replacement;
  };

  /// `raw` must outlive the edits.
  void assign(std::string_view raw);
  std::string_view text() const { return text_; }
  /// The raw line after `edits`, which come in order. Colour codes inside a part follow its
  /// replacement.
  std::string edited(std::span<const Edit> edits) const;

 private:
  std::string_view raw_;
  std::string uncoloured_;
  std::string_view text_;
};

}  // namespace jitfix::text
