#include "support/ordered_pipeline.h"

#include <algorithm>
#include <chrono>
#include <tuple>

namespace jitfix {

void OrderedPipeline::add(const std::function<void(Lane)>& work, bool in_order) {
  const auto go_on = [work](Lane lane) {
    work(lane);
    return true;
  };
  stages_.push_back({go_on, in_order});
}

void OrderedPipeline::run() {
  work(0);
  other_threads_.clear();
  if (failure_) std::rethrow_exception(failure_);
}

void OrderedPipeline::start_other_threads() {
  const unsigned threads = std::min(std::thread::hardware_concurrency(), kMostThreads);
  if (threads > 1) pieces_.resize(threads + kSpareLanes);
  for (Lane lane = 1; lane < threads; ++lane) {
    other_threads_.emplace_back([this, lane] { work(lane); });
  }
}

void OrderedPipeline::work(Lane lane) {
  std::unique_lock lock(mutex_);
  while (!is_finished()) {
    if (const std::optional<Lane> chosen = choose_lane(lane)) {
      run_stage(lane = *chosen, lock);
      // Work that is all in one piece needs no threads, so there is one lane until then.
      const bool has_second_piece = stages_.front().turn == 2;
      if (has_second_piece && pieces_.size() == 1) start_other_threads();
    } else {
      wait_for_progress(lock);
    }
  }
}

/// The thread's own piece comes first, then the oldest, and then a new one.
std::optional<OrderedPipeline::Lane> OrderedPipeline::choose_lane(Lane preferred) const {
  const auto rank = [&](Lane lane) {
    const Piece& piece = pieces_[lane];
    return std::tuple(piece.stage == 0, lane != preferred, piece.stage == 0 ? 0 : piece.ticket);
  };
  std::optional<Lane> best;
  for (Lane lane = 0; lane < pieces_.size(); ++lane) {
    if (is_ready(pieces_[lane]) && (!best || rank(lane) < rank(*best))) best = lane;
  }
  return best;
}

bool OrderedPipeline::is_ready(const Piece& piece) const {
  const Stage& stage = stages_[piece.stage];
  const Ticket ticket = piece.stage == 0 ? stage.turn : piece.ticket;
  if (piece.is_busy || ticket >= end_) return false;
  return !stage.in_order || (!stage.is_busy && stage.turn == ticket);
}

bool OrderedPipeline::is_finished() const {
  const auto is_under_way = [&](const Piece& piece) {
    return (piece.is_busy || piece.stage > 0) && piece.ticket < end_;
  };
  return stages_.front().turn >= end_ && std::ranges::none_of(pieces_, is_under_way);
}

void OrderedPipeline::run_stage(Lane lane, std::unique_lock<std::mutex>& lock) {
  Piece& piece = pieces_[lane];
  Stage& stage = stages_[piece.stage];
  if (piece.stage == 0) piece.ticket = stage.turn;
  piece.is_busy = stage.is_busy = true;
  lock.unlock();
  bool goes_on = false;
  std::exception_ptr failure;
  try {
    goes_on = stage.work(lane);
  } catch (...) {
    failure = std::current_exception();
  }

  lock.lock();
  piece.is_busy = stage.is_busy = false;
  if (goes_on) {
    ++stage.turn;
    piece.stage = (piece.stage + 1) % stages_.size();
  } else if (piece.ticket < end_) {
    end_ = piece.ticket;
    failure_ = failure;
  }
  ++steps_done_;
  progress_.notify_all();
}

void OrderedPipeline::wait_for_progress(std::unique_lock<std::mutex>& lock) {
  const auto has_progressed = [this, before = steps_done_.load()] { return steps_done_ != before; };
  // That mostly comes sooner than a sleeping core can be woken.
  lock.unlock();
  const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  while (!has_progressed() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
  lock.lock();
  progress_.wait(lock, has_progressed);
}

}  // namespace jitfix
