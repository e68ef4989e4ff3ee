#include "callgrind/write/chunk_output.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/error.h"

namespace jitfix::callgrind {

std::string format_sums(const Sums& sums) {
  std::string text;
  for (const Wide sum : sums) {
    text += is_negative(sum) ? fmt::format(" -{}", -sum) : fmt::format(" {}", sum);
  }
  return text;
}

void write_checked(Output& output, ChunkOutput& text, const Sums& totals, std::size_t columns) {
  std::span expected(totals);
  while (!expected.empty() && expected.back() == 0) expected = expected.first(expected.size() - 1);
  text.expect(0, expected, {.columns = columns, .events = std::vector<std::string>(totals.size())});
  text.audit();
  output.write(text.text());
  text.clear();
}

void ChunkOutput::clear() {
  buffer_.keep_first(0);
  copied_ = {};
  expectations_.clear();
}

void ChunkOutput::copy(std::string_view text) {
  if (copied_.data() + copied_.size() == text.data()) {
    copied_ = {copied_.data(), copied_.size() + text.size()};
  } else {
    buffer_.append(std::exchange(copied_, text));
  }
}

Buffer& ChunkOutput::buffer() {
  buffer_.append(std::exchange(copied_, {}));
  return buffer_;
}

void ChunkOutput::expect(std::size_t begin, std::span<const Wide> self_costs,
                         const Layout& layout) {
  // A torn last line has no newline. It counted for nothing in the input either.
  const std::size_t size = buffer_.view().substr(begin).rfind('\n') + 1;
  expectations_.push_back({begin, begin + size, layout.columns, layout.events.size(), self_costs});
}

void ChunkOutput::audit() {
  buffer_.pad();
  for (const Expectation& expectation : expectations_) {
    if (!is_met(expectation)) throw Error("{}", kTotalChanged);
  }
}

bool ChunkOutput::is_met(const Expectation& expectation) {
  found_.assign(expectation.events, 0);
  const char* end = buffer_.view().data() + expectation.end;
  for (const char* at = buffer_.view().data() + expectation.begin; at < end;) {
    if (starts_cost_line(*at)) {
      at = scanner_.add_up(between(at, end), expectation.columns, found_);
      if (at == nullptr) return false;
      continue;
    }
    if (has_key(at, "calls=")) at = end_of_line(at) + 1;
    at = end_of_line(at) + 1;
  }
  while (!found_.empty() && found_.back() == 0) found_.pop_back();
  return std::ranges::equal(found_, expectation.self_costs);
}

}  // namespace jitfix::callgrind
