#include "callgrind/read/chunk_cutter.h"

#include "support/limits.h"

namespace jitfix::callgrind {

bool ChunkCutter::cut(Chunk& chunk) {
  Buffer& text = chunk.text;
  text.keep_first(0);
  text.append(rest_);
  const std::size_t size = read_past_a_cut(text);
  rest_ = text.view().substr(size);
  text.keep_first(size);
  text.pad();
  chunk.is_last = rest_.empty();
  return size > 0;
}

std::size_t ChunkCutter::read_past_a_cut(Buffer& text) {
  // The other cores wait for the first chunk.
  const std::size_t bytes = input_.offset() == 0 ? Chunk::kUsualBytes / 8 : Chunk::kUsualBytes;
  constexpr std::string_view kFunction = "\nfn=";
  std::size_t line_start = 0;
  for (std::size_t searched = 0; input_.move_to(text, bytes);) {
    const std::string_view fresh = text.view().substr(searched);
    if (const std::size_t cut = fresh.rfind(kFunction); cut != std::string_view::npos) {
      return searched + cut + 1;
    }
    if (const std::size_t newline = fresh.rfind('\n'); newline != std::string_view::npos) {
      line_start = searched + newline + 1;
    }
    searched = text.size() - kFunction.size();
    // The reader refuses that line, and knows its number.
    if (searched > line_start + limits::kLineBytes) break;
  }
  return text.size();
}

}  // namespace jitfix::callgrind
