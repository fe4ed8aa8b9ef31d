// Where records go, and how a map output is described.
#include <gmock/gmock.h>
#include <pthread.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <set>
#include <thread>

#include "base/sizes.hpp"
#include "net/message.hpp"
#include "shuffle/key_sampler.hpp"
#include "shuffle/map_status.hpp"
#include "shuffle/partitioners.hpp"
#include "support/rows.hpp"

namespace faro::detail {
namespace {

using test::Row;
using test::Rows;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;
using Sizes = std::vector<std::uint64_t>;

std::vector<std::uint32_t> routes_of(const Rows& rows, Partitioner& partitioner) {
  std::vector<std::uint32_t> routes;
  test::for_each_batch(rows, [&](RecordBatch batch) {
    partitioner.assign(batch);
    for (const RecordView& record : batch) routes.push_back(record.route);
  });
  return routes;
}

// Partitioned output from one release must line up with that of the next, so these values are never to be updated.
TEST(HashPartitioner, NeverChanges) {
  const Rows rows = {{"", "", 0}, {"a", "", 1}, {"abc", "", 3}, {"abc, and a secondary key", "", 3}};
  EXPECT_THAT(routes_of(rows, *make_hash_partitioner(1000)), ElementsAre(175, 901, 471, 471));
  EXPECT_THAT(routes_of(rows, *make_hash_partitioner(2)), ElementsAre(0, 1, 0, 0));
}

/// Samples four maps, and returns their rows, each routed by the bounds, in the order of a stable sort by key.
Rows ranged(const std::function<std::string()>& next_key, int partitions, EqualKeys equal_keys) {
  std::vector<Rows> maps(4, Rows(5000));
  std::vector<KeySample> samples;
  for (int map = 0; Rows & rows : maps) {
    for (Row& row : rows) row.key = next_key();
    KeySampler sampler(map++, {.samples = 1000, .bytes = kMiB});
    test::write_rows(rows, sampler);
    const std::vector<KeySample> taken = sampler.finish(rows.size(), 1);
    EXPECT_THAT(taken.size(), AllOf(Ge(500), Le(1000)));
    samples.insert(samples.end(), taken.begin(), taken.end());
  }
  const RangeBounds bounds(choose_bounds(samples, partitions, equal_keys));
  std::multimap<std::string, std::uint32_t> sorted;
  for (int map = 0; const Rows& rows : maps) {
    const std::vector<std::uint32_t> routes = routes_of(rows, *make_range_partitioner(bounds, map++));
    for (std::size_t index = 0; index < rows.size(); ++index) sorted.emplace(rows[index].key, routes[index]);
  }
  Rows all;
  for (const auto& [key, route] : sorted) all.push_back({key, "", route});
  EXPECT_TRUE(std::ranges::is_sorted(all, {}, &Row::route));
  EXPECT_LT(all.back().route, partitions);
  return all;
}

std::vector<int> counts_of(const Rows& rows, std::size_t partitions) {
  std::vector<int> counts(partitions);
  for (const Row& row : rows) ++counts.at(row.route);
  return counts;
}

TEST(RangePartitioner, GivesAscendingRangesOfAboutEqualSize) {
  std::mt19937 random(1);
  for (const std::string& prefix : {std::string(), std::string(30, 'p')}) {
    // A few keys lie outside what the bounds share.
    const auto next_key = [&] { return (random() % 500 == 0 ? "" : prefix) + test::awkward_key(random); };
    EXPECT_THAT(counts_of(ranged(next_key, 10, EqualKeys::kMayBeSplit), 10), Each(AllOf(Ge(1500), Le(2500))));
    for (const int partitions : {1, 2, 64, 10000}) ranged(next_key, partitions, EqualKeys::kMayBeSplit);
  }
}

TEST(RangePartitioner, SplitsAHotKeyByPosition) {
  std::mt19937 random(2);
  for (const unsigned hot_percent : {80U, 100U}) {
    const auto next_key = [&] { return random() % 100 < hot_percent ? "ab" : test::awkward_key(random); };
    EXPECT_THAT(counts_of(ranged(next_key, 10, EqualKeys::kMayBeSplit), 10), Each(AllOf(Ge(1500), Le(2500))));
  }
}

TEST(RangePartitioner, KeepsEqualKeysTogetherOnRequest) {
  std::mt19937 random(3);
  const auto next_key = [&] { return random() % 2 == 0 ? "ab" : test::awkward_key(random); };
  std::map<std::string, std::uint32_t> homes;
  std::set<std::uint32_t> used;
  for (const Row& row : ranged(next_key, 10, EqualKeys::kStayTogether)) {
    ASSERT_EQ(homes.try_emplace(row.key, row.route).first->second, row.route);
    used.insert(row.route);
  }
  EXPECT_GE(used.size(), 8);
}

TEST(KeySampler, StaysInsideItsBytesWhateverTheKeys) {
  KeySampler sampler(0, {.samples = 1000, .bytes = 64 * kKiB});
  test::write_rows(Rows(500, {std::string(20000, 'k'), ""}), sampler);
  std::size_t bytes = 0;
  for (const KeySample& sample : sampler.finish(500, 1)) bytes += sample.key.size();
  EXPECT_THAT(bytes, AllOf(Ge(kKiB), Le(64 * kKiB)));
}

TEST(MapStatus, CompressesSizesAsSparkDoes) {
  const std::map<std::uint64_t, int> bytes = {
      {0, 0}, {1, 1}, {2, 8}, {10, 25}, {1000000, 145}, {1000000000, 218}, {1UL << 60, 255}};
  for (const auto& [size, byte] : bytes) EXPECT_EQ(MapStatus::compress_size(size), byte);
  for (std::uint64_t size = 1; size < 30 * kGiB; size += 1 + size / 7) {
    EXPECT_THAT(MapStatus::decompress_size(MapStatus::compress_size(size)), AllOf(Ge(size), Le(size + size / 10 + 1)));
  }
}

TEST(MapStatus, InEitherFormKnowsExactlyWhichBlocksAreEmpty) {
  for (const int partitions : {2000, 2001}) {
    Sizes sizes(static_cast<std::size_t>(partitions));
    for (std::size_t index = 0; index < sizes.size(); index += 7) sizes[index] = 1 + index % 3;
    sizes.back() = 5 * kGiB;
    const auto status = decode<MapStatus>(encode(MapStatus(4, sizes, 2000)));

    EXPECT_EQ(status.rank(), 4);
    EXPECT_EQ(status.is_highly_compressed(), partitions > 2000);
    EXPECT_EQ(status.heap_bytes() < 300, partitions > 2000);
    for (int partition = 0; const std::uint64_t size : sizes)
      ASSERT_EQ(status.block_bytes(partition++) == 0, size == 0);
    EXPECT_LE(status.block_bytes(0), 3);
    EXPECT_THAT(status.block_bytes(partitions - 1), AllOf(Ge(5 * kGiB), Le(6 * kGiB)));
    EXPECT_TRUE(status.is_empty({1, 7}));
    EXPECT_FALSE(status.is_empty({1, 8}));
    EXPECT_TRUE(status.is_empty({partitions, kMaxPartitions}));
  }
}

}  // namespace
}  // namespace faro::detail
