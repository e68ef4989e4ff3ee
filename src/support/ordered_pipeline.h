#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace jitfix {

/// Takes pieces of work through a row of stages, on several threads.
///
/// Each piece has a lane, by which a stage keeps what it knows of it. A thread stays with its
/// piece, which is in its processor's cache, until that has to wait for its turn. Then it takes up
/// another, so that a fast core does not wait for a slow one. The first piece goes through alone.
class OrderedPipeline {
 public:
  using Lane = std::size_t;

  /// More would only wait at the stages that go in order.
  static constexpr unsigned kMostThreads = 4;
  static constexpr Lane kSpareLanes = 1;

  /// A value for each lane, far enough apart that their threads share no cache line.
  template <typename Value>
  class ByLane {
   public:
    Value& operator[](Lane lane) { return slots_[lane].value; }

   private:
    struct alignas(128) Slot {
      Value value;
    };
    std::vector<Slot> slots_ = std::vector<Slot>(kMostThreads + kSpareLanes);
  };

  /// The first stage. `take` fetches the next piece, and returns false if there is none.
  void begin_with(std::function<bool(Lane)> take) { stages_.push_back({std::move(take), true}); }
  /// Adds a stage that may have several pieces at once.
  void then(const std::function<void(Lane)>& work) { add(work, false); }
  /// Adds a stage that has one piece at a time, in the order in which they were taken.
  void then_in_order(const std::function<void(Lane)>& work) { add(work, true); }

  /// Throws what a single thread would have: the exception of the earliest piece that fails.
  void run();

 private:
  using Ticket = std::uint64_t;

  struct Stage {
    std::function<bool(Lane)> work;
    bool in_order = false;
    Ticket turn = 0;
    bool is_busy = false;
  };

  struct Piece {
    Ticket ticket = 0;
    std::size_t stage = 0;  ///< At 0, and not busy, the lane is free.
    bool is_busy = false;
  };

  void add(const std::function<void(Lane)>& work, bool in_order);
  void start_other_threads();

  /// Returns when there is nothing left to do. `lane` is the one that the thread would rather have.
  void work(Lane lane);
  std::optional<Lane> choose_lane(Lane preferred) const;
  bool is_ready(const Piece& piece) const;
  bool is_finished() const;
  void run_stage(Lane lane, std::unique_lock<std::mutex>& lock);
  void wait_for_progress(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::vector<Stage> stages_;
  std::vector<Piece> pieces_ = std::vector<Piece>(1);  ///< By lane.
  Ticket end_ = std::numeric_limits<Ticket>::max();    ///< The first that does not get through.
  std::exception_ptr failure_;

  std::atomic<std::uint64_t> steps_done_ = 0;
  std::condition_variable progress_;
  std::vector<std::jthread> other_threads_;
};

}  // namespace jitfix
