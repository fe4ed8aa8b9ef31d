#include <gmock/gmock.h>

#include "sort/external_sorter.hpp"
#include "sort/packed_record_buffer.hpp"
#include "sort/routed_rows.hpp"

namespace faro::detail {
namespace {

using test::ByKeySize;
using test::kTinyPoolBytes;
using test::LoneTask;
using test::output_of;
using test::read_rows;
using test::routed;
using test::Row;
using test::Rows;
using test::same_rows;
using test::write_rows;

/// Runs a map side over `records` records of `keys` keys, checks it, and returns whether it combined to the end.
bool goes_on_combining(std::size_t pool_bytes, std::size_t records, std::size_t keys, TrialSchedule* trials = nullptr) {
  Rows rows;
  for (std::size_t index = 0; index < records; ++index) {
    rows.push_back({std::to_string(index % keys), fmt::format("{:8}", index)});
  }
  rows = routed(std::move(rows), ByKeySize::kPartitions);
  LoneTask task(pool_bytes);
  ByKeySize partitioner;
  PackedRecordBuffer uncombined(ByKeySize::kPartitions);
  ExternalAppendOnlyMap map(task.resources, test::sum_aggregator(), {&partitioner},
                            {.uncombined = &uncombined, .trials = trials});
  write_rows(rows, map);
  const Rows written = output_of(map);
  EXPECT_TRUE(std::ranges::is_sorted(written, {}, &Row::route));

  LoneTask reduce_task;
  ExternalAppendOnlyMap reduce(reduce_task.resources, test::sum_aggregator(), {&partitioner, Order::kKey});
  write_rows(written, reduce);
  EXPECT_TRUE(same_rows(read_rows(*reduce.read()), test::summed(rows)));
  return map.is_combining();
}

TEST(MapSideCombining, TheTableIsGivenUpOnlyWhileTheCacheTakesMostRecords) {
  constexpr std::size_t kRecords = 720'000;
  const auto records_written = [](const std::function<std::size_t(std::size_t)>& key_of) {
    Rows rows;
    for (std::size_t index = 0; index < kRecords; ++index) rows.push_back({std::to_string(key_of(index)), "12345678"});
    rows = routed(std::move(rows), ByKeySize::kPartitions);
    LoneTask task(128 * kMiB);
    ByKeySize partitioner;
    PackedRecordBuffer uncombined(ByKeySize::kPartitions);
    ExternalAppendOnlyMap map(task.resources, test::sum_aggregator(), {&partitioner}, {&uncombined, true});
    write_rows(rows, map);
    const Rows written = output_of(map);
    ExternalAppendOnlyMap reduce(task.resources, test::sum_aggregator(), {&partitioner, Order::kKey});
    write_rows(written, reduce);
    EXPECT_TRUE(same_rows(read_rows(*reduce.read()), test::summed(rows)));
    return written.size();
  };
  // Two records in three have one key. Of 220,000 others, the last 20,000 come twice each, too late for the table.
  // They are too long for the cache.
  EXPECT_GT(records_written([](std::size_t index) {
              return index % 3 != 0 ? 0 : 1'000'000'000'000'000 + (index < 600'000 ? index : index / 6 * 6);
            }),
            235'000);
  EXPECT_LT(records_written([](std::size_t index) { return index / 3; }), kRecords / 2);
  // Combining stops at the unique keys, and starts again for the few that follow.
  EXPECT_LT(records_written([](std::size_t index) { return index < 150'000 ? index : index % 10; }), 220'000);
}

TEST(MapSideCombining, GoesOnWhileItPays) { EXPECT_TRUE(goes_on_combining(kTinyPoolBytes, 30000, 100)); }

TEST(MapSideCombining, StopsWhenAFullTableHasBarelyReducedItsInput) {
  EXPECT_FALSE(goes_on_combining(kTinyPoolBytes, 50000, 40000));
}

TEST(MapSideCombining, StopsEarlyWhenNoKeyRepeats) { EXPECT_FALSE(goes_on_combining(256 * kMiB, 140000, 135000)); }

TEST(MapSideCombining, ShortTrialsFollowAFullOneThatFailedForSoManyRecords) {
  TrialSchedule trials;
  const auto combines = [&](std::size_t records, std::size_t keys) {
    return goes_on_combining(256 * kMiB, records, keys, &trials);
  };
  EXPECT_TRUE(combines(60000, 30000));
  EXPECT_FALSE(combines(140000, 135000));
  EXPECT_FALSE(combines(20000, 20000));
  EXPECT_TRUE(combines(60000, 10000));
  trials.note_written(TrialSchedule::kFirstGapRecords - 70000);
  EXPECT_FALSE(combines(60000, 30000));
  // A full trial sees the cycle again.
  EXPECT_TRUE(combines(60000, 30000));
  EXPECT_TRUE(combines(60000, 30000));
}

TEST(TrialSchedule, TheGapStartsSmallAndGrowsWithEachFailureUpToALimit) {
  TrialSchedule trials;
  for (const std::uint64_t gap : {1U << 20, 4U << 20, 16U << 20, 16U << 20}) {
    trials.note_failed_full_trial();
    trials.note_written(gap - 1);
    EXPECT_TRUE(trials.is_short());
    trials.note_written(1);
    EXPECT_FALSE(trials.is_short());
  }
}

}  // namespace
}  // namespace faro::detail
