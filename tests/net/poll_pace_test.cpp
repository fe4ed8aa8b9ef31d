#include "net/poll_pace.hpp"

#include <gtest/gtest.h>

namespace faro::detail {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kBurst{1h};

TEST(PollPace, SleepsForAnEighthOfTheSilenceWithinLimits) {
  PollPace pace;
  pace.note_activity(kBurst);
  EXPECT_EQ(pace.sleep_at(kBurst, false), PollPace::kShortestSleep);
  EXPECT_EQ(pace.sleep_at(kBurst + 800us, false), 100us);
  EXPECT_EQ(pace.sleep_at(kBurst + 900ms, false), 1ms);
  EXPECT_EQ(pace.sleep_at(kBurst + 2s, false), 4ms);
}

TEST(PollPace, AnOccupiedRankHurriesOnlyForUrgentTrafficAndTransfers) {
  PollPace pace;
  pace.set_occupied(true);
  pace.note_activity(kBurst);
  EXPECT_EQ(pace.sleep_at(kBurst, false), 1ms);
  EXPECT_EQ(pace.sleep_at(kBurst, true), PollPace::kShortestSleep);

  pace.note_urgent_traffic(kBurst + 1ms);
  pace.note_activity(kBurst + 5ms);
  EXPECT_EQ(pace.sleep_at(kBurst + 5ms, false), 500us);
  pace.set_occupied(false);
  EXPECT_EQ(pace.sleep_at(kBurst + 5ms, false), PollPace::kShortestSleep);
}

}  // namespace
}  // namespace faro::detail
