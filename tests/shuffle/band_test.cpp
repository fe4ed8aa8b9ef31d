#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "shuffle/fetch_failed.hpp"
#include "shuffle/trio.hpp"

namespace faro::detail {
namespace {

class Bands : public testing::Test {
 protected:
  static constexpr int kMaps = 9;
  static constexpr int kPartitions = 24;

  void write(std::size_t rows_per_map, Codec codec = Codec::kNone) {
    ShuffleDependency dependency = hashed(kMaps, kPartitions);
    dependency.codec = codec;
    written = trio.write(dependency, rows_per_map);
    ASSERT_TRUE(reader.bands.add_shuffle(kShuffle));
  }

  /// Checks the records against those of a reader without bands. Returns whether it had to fetch.
  bool read(IdRange partitions, IdRange band) {
    const std::uint64_t requests = reader.task.metrics.fetch_requests;
    EXPECT_TRUE(test::same_rows(test::read_rows(*trio.open(1, partitions, band)), expected(partitions)));
    return reader.task.metrics.fetch_requests != requests;
  }

  bool read(int partition, IdRange band) { return read(IdRange::only(partition), band); }

  test::Rows expected(IdRange partitions) { return test::read_rows(*trio.open(0, partitions)); }

  Trio trio{{.pool_bytes = 4 * kMiB, .spills = {.frame_records = 7, .merge_fan_in = 64}}};
  test::ShuffleRank& reader = trio.rank(1);
  test::Rows written;
};

TEST_F(Bands, OneFetchServesTheNeighboursAndEachCountsItsOwnBytes) {
  write(500, Codec::kZstd);
  const Metrics& metrics = reader.task.metrics;
  const Metrics& plain = trio.rank(0).task.metrics;
  for (int partition = kPartitions - 1; partition >= 0; --partition) {
    EXPECT_EQ(read(partition, {std::max(partition - 7, 0), partition + 1}), partition % 8 == 7);
    EXPECT_EQ(metrics.local_bytes_read + metrics.remote_bytes_read, plain.local_bytes_read + plain.remote_bytes_read);
  }
  EXPECT_EQ(metrics.shuffle_records_read, written.size());
  EXPECT_EQ(metrics.local_bytes_read, metrics.shuffle_bytes_written);
}

TEST_F(Bands, CoalescedPartitionsStayInMapOrder) {
  write(300);
  for (int first = 0; first < 12; first += 3) EXPECT_EQ(read({first, first + 3}, {first, 12}), first == 0);
}

TEST_F(Bands, WhatDoesNotFitIsFetchedByEachTask) {
  write(5000);
  for (const int partition : {0, 1, 2}) EXPECT_TRUE(read(partition, {partition, kPartitions}));
}

TEST_F(Bands, ASecondShuffleHalvesTheBandOfALoneThread) {
  write(1500);
  const std::size_t lone_bytes = reader.bands.band_bytes();
  for (const int partition : {0, 1}) EXPECT_EQ(read(partition, {partition, 12}), partition == 0);
  ASSERT_TRUE(reader.bands.add_shuffle(kShuffle + 1));
  EXPECT_EQ(reader.bands.band_bytes(), lone_bytes / 2);
  for (const int partition : {0, 1}) EXPECT_TRUE(read(partition, {partition, 12}));
}

TEST_F(Bands, OneThatIsBeingReadStaysInPlace) {
  write(300);
  ASSERT_TRUE(reader.bands.add_shuffle(kShuffle + 1));
  const auto first = trio.open(1, IdRange::only(0), IdRange{0, 4});
  const auto second = trio.open(1, IdRange::only(4), IdRange{4, 8});
  EXPECT_TRUE(read(8, {8, 12}));
  EXPECT_TRUE(read(9, {9, 12}));
  EXPECT_TRUE(test::same_rows(test::read_rows(*first), expected(IdRange::only(0))));
  EXPECT_TRUE(test::same_rows(test::read_rows(*second), expected(IdRange::only(4))));
}

TEST_F(Bands, ADamagedHeaderFailsTheTaskThatOwnsTheFrameAndNoOther) {
  write(300);
  // The first frame now claims to be of the next partition.
  std::fstream(trio.path(2, "data"), std::ios::in | std::ios::out).seekp(offsetof(FrameHeader, partition)) << '\1';
  read(1, {0, 4});
  EXPECT_THAT(
      [&] {
        std::ignore = test::read_rows(*trio.open(1, IdRange::only(0), IdRange{0, 4}));
      },
      testing::ThrowsMessage<FetchFailed>(testing::HasSubstr("map task 2")));
}

TEST_F(Bands, AnOutputThatIsCutShortStillServesWhatIsLeft) {
  write(300);
  for (const int number : {0, 1, 2}) trio.rank(number).resolver.cut_short(kShuffle, 2);
  read(0, {0, 4});
  read(1, {0, 4});
}

TEST_F(Bands, GiveWayToALargePlan) {
  MemoryPool::SetAside plan(reader.task.pool, "a plan");
  plan.resize(reader.task.pool.capacity_bytes() * 7 / 16);
  EXPECT_FALSE(reader.bands.add_shuffle(kShuffle));
}

TEST_F(Bands, TakeAnEighthOfThePoolUntilTheLastShuffleGoes) {
  const std::size_t share_bytes = reader.task.memory.share_bytes();
  for (const ShuffleId shuffle : {1, 2}) ASSERT_TRUE(reader.bands.add_shuffle(shuffle));
  reader.manager.unregister_shuffle(1);
  EXPECT_NEAR(static_cast<double>(reader.task.memory.share_bytes()) / static_cast<double>(share_bytes), 0.87, 0.01);
  reader.manager.unregister_shuffle(2);
  EXPECT_EQ(reader.task.memory.share_bytes(), share_bytes);
}

}  // namespace
}  // namespace faro::detail
