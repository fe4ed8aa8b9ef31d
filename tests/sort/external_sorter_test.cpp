#include <gmock/gmock.h>

#include <cerrno>
#include <set>

#include "base/hashing.hpp"
#include "sort/external_sorter.hpp"
#include "sort/key_run_streams.hpp"
#include "sort/replay_buffer.hpp"
#include "sort/routed_rows.hpp"
#include "support/errors.hpp"
#include "support/hooked_file_system.hpp"

namespace faro::detail {
namespace {

using test::by_route_and_key;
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

constexpr SpillLimits kNeverForced{.frame_records = 10000, .merge_fan_in = 64};
constexpr SpillLimits kForced{.frame_records = 13, .merge_fan_in = 2, .force_records = 97};

/// Makes every consumer of the task spill, as a hungry neighbour would.
void squeeze(LoneTask& task) { std::ignore = task.memory.allocate_for_record(task.pool.fair_share_bytes() / 2); }

struct Pressure {
  const char* name;
  std::size_t pool_bytes;
  SpillLimits limits;
  std::size_t records;
  Codec codec;
  bool spills;
};

class Sorter : public testing::TestWithParam<Pressure> {
 protected:
  ~Sorter() override {
    EXPECT_EQ(task.metrics.spills > 2, GetParam().spills);
    EXPECT_EQ(task.pool.used_bytes(), 0);
    EXPECT_THAT(task.directory.files(), testing::IsEmpty());
  }

  Rows through_file(Order order, const Aggregator* aggregator) {
    const auto owned = make_sorter(task.resources, aggregator, {&partitioner, order, GetParam().codec});
    ExternalSorter& sorter = *owned;
    write_rows(rows, sorter);
    return output_of(sorter);
  }

  Rows read_back(const Rows& input, const Aggregator* aggregator) {
    const auto owned = make_sorter(task.resources, aggregator, {nullptr, Order::kKey, GetParam().codec});
    ExternalSorter& sorter = *owned;
    write_rows(input, sorter);
    return read_rows(*sorter.read());
  }

  LoneTask task{GetParam().pool_bytes, GetParam().limits};
  ByKeySize partitioner;
  const Rows rows = routed(test::random_rows(3, GetParam().records), ByKeySize::kPartitions);
};

INSTANTIATE_TEST_SUITE_P(Pressures, Sorter,
                         testing::Values(Pressure{"in_memory", 32 * kMiB, kNeverForced, 10000, Codec::kNone, false},
                                         Pressure{"tiny_pool", kTinyPoolBytes, kNeverForced, 60000, Codec::kZstd, true},
                                         Pressure{"merges_of_two", 32 * kMiB, kForced, 3000, Codec::kNone, true},
                                         Pressure{"merges_of_five", 32 * kMiB, {100, 5, 31}, 3000, Codec::kZstd, true},
                                         Pressure{
                                             "one_wide_merge", 32 * kMiB, {100, 64, 97}, 3000, Codec::kNone, true}),
                         [](const auto& pressure) { return pressure.param.name; });

TEST_P(Sorter, WithNoOrderConcatenates) {
  EXPECT_TRUE(same_rows(through_file(Order::kArrival, nullptr), test::by_route(rows)));
}

TEST_P(Sorter, WithAnOrderMergesStably) {
  EXPECT_TRUE(same_rows(through_file(Order::kKey, nullptr), by_route_and_key(rows)));
  EXPECT_TRUE(same_rows(read_back(rows, nullptr), by_route_and_key(routed(rows, 1))));
}

TEST_P(Sorter, WithAnAggregatorCombines) {
  const Rows combined = through_file(Order::kArrival, &test::sum_aggregator());
  EXPECT_TRUE(same_rows(by_route_and_key(combined), test::summed(rows)));
  EXPECT_TRUE(same_rows(read_back(rows, &test::sum_aggregator()), test::summed(routed(rows, 1))));
}

TEST_P(Sorter, Spark2043KeysWhoseHashesCollideStayApart) {
  // All start at the first slot of the smallest table, which has 4,096.
  Rows colliding;
  for (std::array<char, 4 + kRecordPadding> key{}; colliding.size() < 1000;) {
    store(key.data(), load<std::uint32_t>(key.data()) + 1);
    if (table_hash({key.data(), 4}) % 4096 == 0) colliding.push_back({std::string(key.data(), 4), rows.front().value});
  }
  // The other rows force the spills that come between their repeats.
  Rows mixed;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (index % (rows.size() / 10) == 0) mixed.insert(mixed.end(), colliding.begin(), colliding.end());
    mixed.push_back(rows[index]);
  }
  EXPECT_TRUE(same_rows(read_back(mixed, &test::sum_aggregator()), test::summed(routed(mixed, 1))));
}

TEST_P(Sorter, MergesCombinersAndValuesInOneStream) {
  Rows mixed;
  for (const Row& row : rows) mixed.push_back(mixed.size() % 3 == 0 ? row : test::summed({row}).front());
  EXPECT_TRUE(same_rows(read_back(mixed, &test::sum_aggregator()), test::summed(routed(rows, 1))));
}

TEST_P(Sorter, KeepsTheFirstRecordOfEachKey) {
  ExternalSorter sorter(task.resources, {.order = Order::kKey});
  write_rows(rows, sorter);
  FirstOfKeyStream firsts(task.memory, sorter.read());
  Rows expected = routed(rows, 1);
  std::set<std::string> seen;
  std::erase_if(expected, [&](const Row& row) { return !seen.insert(row.key).second; });
  EXPECT_TRUE(same_rows(read_rows(firsts), by_route_and_key(expected)));
}

/// A few of the keys are too large to copy, to frame, or to hold more than a few of.
Rows with_outsized_keys(Rows rows) {
  constexpr std::array kSizes = {40 * kKiB, 70 * kKiB, 500 * kKiB};
  for (std::size_t index = 0; index < rows.size(); index += rows.size() / 24) {
    rows[index].key = rows[index].key.substr(0, 1) + std::string(kSizes.at(index / 7 % kSizes.size()), 'a');
  }
  return rows;
}

TEST(OutsizedRecords, AreSortedAndCombinedInASmallPool) {
  const Rows rows = routed(with_outsized_keys(test::random_rows(4, 3000)), 1);
  for (const Aggregator* aggregator : {static_cast<const Aggregator*>(nullptr), &test::sum_aggregator()}) {
    LoneTask task(2400 * kKiB);
    const auto owned = make_sorter(task.resources, aggregator, {.order = Order::kKey});
    ExternalSorter& sorter = *owned;
    write_rows(rows, sorter);
    EXPECT_TRUE(same_rows(read_rows(*sorter.read()), aggregator ? test::summed(rows) : by_route_and_key(rows)));
  }
}

/// Squeezes the task while it holds batch number `when`, and only then looks at that batch.
Rows read_through_squeeze(const Rows& rows, const Aggregator* aggregator, std::size_t force_records, int when) {
  LoneTask task(32 * kMiB, {1000, 64, force_records});
  const auto owned = make_sorter(task.resources, aggregator, {.order = Order::kKey});
  ExternalSorter& sorter = *owned;
  write_rows(rows, sorter);
  const std::unique_ptr<RecordStream> stream = sorter.read();
  const std::uint64_t spills = task.metrics.spills;
  Rows read;
  for (RecordBatch batch = stream->next(); !batch.empty(); batch = stream->next()) {
    if (when-- == 0) squeeze(task);
    test::append_rows(batch, read);
  }
  EXPECT_EQ(task.metrics.spills, spills + 1);
  return read;
}

TEST(ForcedSpill, InMidIterationKeepsTheCurrentBatchAndTheRest) {
  Rows rows = routed(test::random_rows(5, 4000), 1);
  // These sort early, stay in memory, and are lent instead of copied.
  for (const char last : {'x', 'y', 'z'}) rows.push_back({std::string(50 * kKiB, '\0') + last, "12345678"});
  for (const std::size_t force_records : {1500UL, 100000UL}) {
    for (int when = 0; when < 7; ++when) {
      EXPECT_TRUE(same_rows(read_through_squeeze(rows, nullptr, force_records, when), by_route_and_key(rows)));
      EXPECT_TRUE(
          same_rows(read_through_squeeze(rows, &test::sum_aggregator(), force_records, when), test::summed(rows)));
    }
  }
}

TEST(ForcedSpill, OneSorterFeedsAnotherInAPoolThatHoldsOnlyOne) {
  const Rows rows = routed(test::random_rows(6, 20000), 1);
  LoneTask task(4 * kMiB);
  ExternalSorter first(task.resources, {.order = Order::kKey});
  write_rows(rows, first);
  ASSERT_EQ(task.metrics.spills, 0);

  ExternalSorter second(task.resources, {.order = Order::kKey});
  copy_records(*first.read(), second);
  EXPECT_GT(task.metrics.spills, 0);
  EXPECT_TRUE(same_rows(read_rows(*second.read()), by_route_and_key(rows)));
}

TEST(LargeRecords, AreMergedInAPoolThatHoldsOnlyOne) {
  constexpr std::size_t kLargeBytes = 2 * kMiB;
  std::mt19937 random(7);
  Rows rows = test::random_rows(7, 40);
  for (Row& row : rows) {
    // Keys that tie, or differ only at their ends, among small records and large ones with small keys.
    if (random() % 2 == 0) row.key = std::string(kLargeBytes - random() % 2, 'a') + std::string(random() % 2, 'b');
    if (row.key.size() < kKiB && random() % 2 == 0) row.value.resize(kLargeBytes);
  }
  rows = routed(std::move(rows), ByKeySize::kPartitions);
  LoneTask task(2 * kLargeBytes);
  ByKeySize partitioner;
  for (const Order order : {Order::kKey, Order::kArrival}) {
    ExternalSorter sorter(task.resources, {&partitioner, order});
    write_rows(rows, sorter);
    EXPECT_TRUE(same_rows(output_of(sorter), order == Order::kKey ? by_route_and_key(rows) : test::by_route(rows)));
  }
}

TEST(Spills, AFailureAtAnyFileIsReportedAndLeavesNothing) {
  const Rows rows = test::random_rows(7, 500);
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    int opens = 0;
    test::HookedFileSystem files([&](const std::string& path, FileSystem::Mode) {
      if (opens++ == failures) throw IoError("open", path, ENOSPC);
    });
    LoneTask task(4 * kMiB, kForced, files);
    const std::string error = test::error_of([&] {
      ExternalSorter sorter(task.resources, {.order = Order::kKey});
      write_rows(rows, sorter);
      std::ignore = output_of(sorter);
    });
    failed = opens > failures;
    EXPECT_THAT(error, testing::HasSubstr(failed ? "No space left" : "no error"));
    EXPECT_THAT(task.directory.files(), testing::IsEmpty());
    EXPECT_EQ(task.pool.used_bytes(), 0);
  }
  EXPECT_GT(failures, 15);
}

TEST(Spills, ACancelledTaskStopsInsertingAndMerging) {
  LoneTask task(4 * kMiB, kForced);
  ExternalSorter sorter(task.resources, {.order = Order::kKey});
  const Rows rows = test::random_rows(8, 500);
  write_rows(rows, sorter);
  task.cancelled = true;
  EXPECT_THROW(write_rows(rows, sorter), TaskCancelled);
  EXPECT_THROW(std::ignore = sorter.read(), TaskCancelled);
}

TEST(ReplayBuffer, GivesItsRecordsAgainFromMemoryOrScratch) {
  LoneTask task(kMiB);
  const std::unique_ptr<ReplayBuffer> buffer = make_replay_buffer(task.resources);
  for (const std::size_t count : {10UL, 5000UL, 0UL, 20UL}) {
    const Rows rows = test::random_rows(9, count);
    buffer->clear();
    write_rows(rows, *buffer);
    for (int pass = 0; pass < 2; ++pass) {
      buffer->rewind();
      EXPECT_TRUE(same_rows(read_rows(*buffer), routed(rows, 1)));
    }
    EXPECT_EQ(task.directory.files().size(), count > 1000 ? 1 : 0);
  }
}

}  // namespace
}  // namespace faro::detail
