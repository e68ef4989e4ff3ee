#include "callgrind/chunk_queue.h"

#include <utility>

#include "core/limits.h"

namespace jitfix::callgrind {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{256} * 1024;
constexpr std::size_t kChunksAhead = 3;

}  // namespace

Chunk* ChunkQueue::next() {
  // The first chunk goes alone: the others need its header.
  const std::size_t wanted = current_ ? kChunksAhead : 1;
  while (ahead_.size() < wanted) {
    const std::size_t size = find_cut();
    if (size == 0) break;
    submit(current_ ? std::move(current_) : std::make_unique<Chunk>(), size);
  }
  if (ahead_.empty()) return nullptr;

  ahead_.front().lexed.get();
  current_ = std::move(ahead_.front().chunk);
  ahead_.pop_front();
  if (!current_->holds_for(state_)) current_->lex(state_);
  state_ = current_->end;
  return current_.get();
}

std::size_t ChunkQueue::find_cut() {
  constexpr std::string_view kFunction = "\nfn=";
  std::size_t line_start = 0;
  for (std::size_t searched = 0; input_.fill_to(searched + kChunkBytes);) {
    const std::string_view fresh = input_.window().substr(searched, kChunkBytes);
    if (const std::size_t cut = fresh.rfind(kFunction); cut != std::string_view::npos) {
      return searched + cut + 1;
    }
    if (const std::size_t newline = fresh.rfind('\n'); newline != std::string_view::npos) {
      line_start = searched + newline + 1;
    }
    searched += kChunkBytes - kFunction.size();
    // The lexer refuses that line, and knows its number.
    if (searched > line_start + limits::kLineBytes) return searched;
  }
  return input_.window().size();
}

void ChunkQueue::submit(std::unique_ptr<Chunk> chunk, std::size_t size) {
  chunk->storage.reserve(size + Input::kPadding);
  chunk->storage.assign(input_.window().substr(0, size)).append(Input::kPadding, '\n');
  chunk->text = std::string_view(chunk->storage).substr(0, size);
  input_.consume(size);
  std::future<void> lexed = std::async([&work = *chunk, state = state_] { work.lex(state); });
  ahead_.push_back({std::move(chunk), std::move(lexed)});
}

}  // namespace jitfix::callgrind
