#include "support/ordered_pipeline.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace jitfix {

void OrderedPipeline::add(const std::function<void(Lane)>& work, bool in_order) {
  const auto go_on = [work](Lane lane) {
    work(lane);
    return true;
  };
  stages_.emplace_back(go_on, in_order);
}

void OrderedPipeline::run() {
  run_lane(0);
  for (const std::future<void>& lane : other_lanes_) lane.wait();
  if (failure_) std::rethrow_exception(failure_);
}

void OrderedPipeline::run_lane(Lane lane) {
  while (true) {
    const Ticket ticket = draw_ticket();
    try {
      for (Stage& stage : stages_) {
        if (!run_stage(stage, lane, ticket)) return stop_at(ticket, nullptr);
        // Work that is all in one piece needs no threads.
        if (ticket == 1 && &stage == &stages_.front()) start_other_lanes();
      }
    } catch (...) {
      return stop_at(ticket, std::current_exception());
    }
  }
}

bool OrderedPipeline::run_stage(Stage& stage, Lane lane, Ticket ticket) {
  if (!stage.in_order) return stage.work(lane);

  // A turn mostly comes sooner than a sleeping core can be woken.
  const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  while (stage.turn != ticket && std::chrono::steady_clock::now() < until) {
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stage.turn == ticket || end_ < ticket; });
  if (end_ < ticket) return false;
  lock.unlock();
  if (!stage.work(lane)) return false;

  lock.lock();
  ++stage.turn;
  lock.unlock();
  changed_.notify_all();
  return true;
}

void OrderedPipeline::start_other_lanes() {
  const Lane lanes = std::min<Lane>(std::thread::hardware_concurrency(), kMostLanes);
  for (Lane lane = 1; lane < lanes; ++lane) {
    other_lanes_.push_back(std::async([this, lane] { run_lane(lane); }));
  }
}

OrderedPipeline::Ticket OrderedPipeline::draw_ticket() {
  const std::lock_guard lock(mutex_);
  return next_ticket_++;
}

void OrderedPipeline::stop_at(Ticket ticket, std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (ticket > end_) return;
  end_ = ticket;
  failure_ = std::move(failure);
  changed_.notify_all();
}

}  // namespace jitfix
