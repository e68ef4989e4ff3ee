#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <limits>
#include <mutex>
#include <vector>

namespace jitfix {

/// Takes pieces of work through a row of stages, on several threads.
///
/// Each thread has a lane, and takes one piece at a time through all stages, so that the piece
/// stays in one processor's cache. A stage keeps what it knows of a piece by lane.
class OrderedPipeline {
 public:
  using Lane = std::size_t;
  /// More would only wait at the stages that go in order.
  static constexpr Lane kMostLanes = 4;

  /// A value for each lane, far enough apart that their threads share no cache line.
  template <typename Value>
  class ByLane {
   public:
    Value& operator[](Lane lane) { return slots_[lane].value; }

   private:
    struct alignas(128) Slot {
      Value value;
    };
    std::vector<Slot> slots_ = std::vector<Slot>(kMostLanes);
  };

  /// The first stage. `take` fetches the next piece, and returns false if there is none.
  void begin_with(std::function<bool(Lane)> take) { stages_.emplace_back(std::move(take), true); }
  /// Adds a stage that may have several pieces at once.
  void then(const std::function<void(Lane)>& work) { add(work, false); }
  /// Adds a stage that has one piece at a time, in the order in which they were taken.
  void then_in_order(const std::function<void(Lane)>& work) { add(work, true); }

  /// Throws what a single thread would have: the exception of the earliest piece that fails.
  void run();

 private:
  using Ticket = std::uint64_t;

  struct Stage {
    Stage(std::function<bool(Lane)> its_work, bool is_in_order)
        : work(std::move(its_work)), in_order(is_in_order) {}

    std::function<bool(Lane)> work;
    bool in_order = false;
    std::atomic<Ticket> turn = 0;
  };

  void add(const std::function<void(Lane)>& work, bool in_order);
  void run_lane(Lane lane);
  /// False if the piece does not get through.
  bool run_stage(Stage& stage, Lane lane, Ticket ticket);
  void start_other_lanes();
  Ticket draw_ticket();
  void stop_at(Ticket ticket, std::exception_ptr failure);

  std::deque<Stage> stages_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Ticket next_ticket_ = 0;
  Ticket end_ = std::numeric_limits<Ticket>::max();
  std::exception_ptr failure_;

  std::vector<std::future<void>> other_lanes_;
};

}  // namespace jitfix
