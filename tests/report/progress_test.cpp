#include <gmock/gmock.h>

#include <chrono>

#include "base/sizes.hpp"
#include "report/progress_text.hpp"

namespace faro::detail {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart;

TEST(StageTally, GivesBytesRateAndTimeLeft) {
  StageTally stage("map", 4, kStart);
  EXPECT_EQ(stage.line(kStart + 3s), "map: 0 of 4 tasks, 3.0 s so far");
  stage.add(2, {.input_bytes = 100 * kMiB, .shuffle_bytes_written = 120 * kMiB}, kStart + 10s);
  EXPECT_EQ(stage.line(kStart + 20s), "map: 1 of 4 tasks, 100.0 MiB, 5.0 MiB/s, 20 s left");
  EXPECT_EQ(stage.bar(kStart + 20s, 74), "map     [###         ] 1/4  100.0 MiB, 5.0 MiB/s, 20 s left");
  EXPECT_EQ(stage.line(kStart + 100s), "map: 1 of 4 tasks, 100.0 MiB, 1.0 MiB/s, 1 min 40 s so far");
  for (const int task : {0, 1, 3}) stage.add(task, {.input_bytes = 100 * kMiB}, kStart + 200s);
  EXPECT_EQ(stage.line(kStart + 1h), "map: 4 of 4 tasks, 400.0 MiB, 2.0 MiB/s, took 3 min 20 s");
}

TEST(StageTally, CountsARetryOnceAndLearnsNoPaceFromACheckpoint) {
  StageTally stage("map", 4, kStart);
  for (const int task : {0, 1}) stage.add(task, {.input_bytes = kGiB, .resumed_tasks = 1}, kStart);
  for (int attempt = 0; attempt < 3; ++attempt) stage.add(2, {.input_bytes = 30 * kMiB}, kStart + 30s);
  EXPECT_EQ(stage.line(kStart + 30s), "map: 3 of 4 tasks, 30.0 MiB, 1.0 MiB/s, 30 s left");
}

TEST(StageTally, ABarNeverWraps) {
  for (const int tasks : {0, 100'000}) {
    const StageTally stage("find CSV rows", tasks, kStart);
    for (std::size_t columns = 1; columns < 200; ++columns) EXPECT_LT(stage.bar(kStart + 5h, columns).size(), columns);
  }
}

TEST(JobSummary, LeavesOutWhatDidNotHappen) {
  EXPECT_EQ(describe_job({}, 2h + 5min), "done in 2 h 5 min");
  EXPECT_EQ(describe_job({.input_bytes = 20 * kGiB, .output_bytes = kGiB, .recomputed_map_tasks = 1}, 20s),
            "done in 20 s: read 20.0 GiB (1.0 GiB/s), wrote 1.0 GiB, ran 1 task again");
}

}  // namespace
}  // namespace faro::detail
