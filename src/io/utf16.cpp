#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "io/source.h"

namespace jitfix {
namespace {

class Utf16Source final : public Source {
 public:
  Utf16Source(Source& source, const char* encoding, std::string name)
      : source_(source), name_(std::move(name)), converter_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) throw system_error(name_, "read UTF-16");
  }
  ~Utf16Source() override { iconv_close(converter_); }

  bool cut_short() const override { return source_.cut_short() || (ended_ && !utf16_.empty()); }

 private:
  std::size_t produce(char* data, std::size_t size) override {
    while (utf8_.empty() && !ended_) convert_more();
    const std::size_t count = utf8_.copy(data, size);
    utf8_.erase(0, count);
    return count;
  }

  void convert_more() {
    std::array<char, 16384> chunk{};
    const std::size_t count = source_.read(chunk.data(), chunk.size());
    ended_ = count == 0;
    utf16_.append(chunk.data(), count);
    offset_ += count;

    utf8_.resize(utf16_.size() * 2);
    char* in = utf16_.data();
    char* out = utf8_.data();
    std::size_t in_left = utf16_.size();
    std::size_t out_left = utf8_.size();
    const std::size_t status = iconv(converter_, &in, &in_left, &out, &out_left);
    if (status == static_cast<std::size_t>(-1) && errno == EILSEQ) {
      throw error_at_byte(name_, offset_ - in_left, "not valid UTF-16; save the file as UTF-8");
    }
    utf16_.erase(0, utf16_.size() - in_left);
    utf8_.resize(utf8_.size() - out_left);
  }

  Source& source_;
  std::string name_;
  iconv_t converter_;
  std::string utf16_;  ///< What is left of a character that a chunk ended in.
  std::string utf8_;
  std::uint64_t offset_ = 0;
  bool ended_ = false;
};

/// Whether `head` is ASCII text with a zero byte at `zero` in each pair.
bool is_wide_ascii(std::string_view head, std::size_t zero) {
  for (std::size_t at = 0; at < head.size(); ++at) {
    const bool fits = at % 2 == zero ? head[at] == '\0' : head[at] >= '\t';
    if (!fits) return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<Source> transcode_if_utf16(Source& source, std::string name) {
  constexpr std::size_t kEvidence = 8;
  // A filter must not wait for more than a short first line.
  if (source.peek(2).find_first_of(std::string_view("\0\xfe\xff", 3)) == std::string_view::npos) {
    return nullptr;
  }
  const std::string_view head = source.peek(kEvidence);
  const bool unmarked = head.size() == kEvidence;
  const bool little = head.starts_with("\xff\xfe") || (unmarked && is_wide_ascii(head, 1));
  const bool big = head.starts_with("\xfe\xff") || (unmarked && is_wide_ascii(head, 0));
  if (!little && !big) return nullptr;
  return std::make_unique<Utf16Source>(source, little ? "UTF-16LE" : "UTF-16BE", std::move(name));
}

}  // namespace jitfix
