#include "support/ordered_pipeline.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>

namespace jitfix {
namespace {

/// Takes numbers through a stage that is slow for some, so that others would overtake them.
class OrderedPipelineTest : public testing::Test {
 protected:
  void run(int pieces, const std::function<void(int)>& work) {
    OrderedPipeline pipeline;
    OrderedPipeline::ByLane<int> piece;
    int taken = 0;
    pipeline.begin_with(
        [&](OrderedPipeline::Lane lane) { return (piece[lane] = taken++) < pieces; });
    pipeline.then([&](OrderedPipeline::Lane lane) {
      if (piece[lane] % 10 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      work(piece[lane]);
    });
    pipeline.then_in_order([&](OrderedPipeline::Lane lane) { finished_.push_back(piece[lane]); });
    pipeline.run();
  }

  void expect_finished(std::size_t pieces) const {
    std::vector<int> expected(pieces);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(finished_, expected);
  }

 private:
  std::vector<int> finished_;
};

TEST_F(OrderedPipelineTest, PiecesArriveInTheOrderTheyWereTaken) {
  run(200, [](int) {});
  expect_finished(200);
}

TEST_F(OrderedPipelineTest, FailsAsASingleThreadWould) {
  const auto fail_from_50 = [](int piece) {
    if (piece >= 50) throw std::runtime_error(std::to_string(piece));
  };
  EXPECT_THAT([&] { run(200, fail_from_50); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("50")));
  expect_finished(50);
}

TEST(OrderedPipeline, AFailureInAnyStageLetsThePiecesBeforeItFinish) {
  for (int failing_stage = 0; failing_stage < 3; ++failing_stage) {
    OrderedPipeline pipeline;
    OrderedPipeline::ByLane<int> piece;
    int taken = 0;
    int finished = 0;
    const auto pass = [&](int stage, OrderedPipeline::Lane lane) {
      if (stage == failing_stage && piece[lane] >= 30) {
        throw std::runtime_error(std::to_string(piece[lane]));
      }
    };
    pipeline.begin_with([&](OrderedPipeline::Lane lane) {
      piece[lane] = taken++;
      pass(0, lane);
      return true;
    });
    pipeline.then_in_order([&](OrderedPipeline::Lane lane) { pass(1, lane); });
    pipeline.then([&](OrderedPipeline::Lane lane) { pass(2, lane); });
    pipeline.then_in_order([&](OrderedPipeline::Lane lane) { EXPECT_EQ(piece[lane], finished++); });
    EXPECT_THAT([&] { pipeline.run(); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("30")));
    EXPECT_EQ(finished, 30);
  }
}

}  // namespace
}  // namespace jitfix
