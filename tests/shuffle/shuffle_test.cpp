// Shuffles between ranks, from the writers to the reader, with no scheduler.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "shuffle/fetch_failed.hpp"
#include "shuffle/trio.hpp"
#include "store/index_file.hpp"
#include "support/errors.hpp"
#include "support/rows.hpp"
#include "support/shuffle_ranks.hpp"

namespace faro::detail {
namespace {

namespace fs = std::filesystem;
using test::error_of;
using test::Row;
using test::Rows;
using test::same_rows;
using test::ShuffleRank;
using test::ShuffleSetup;
using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

Reduction summing() { return {.aggregator = {std::shared_ptr<void>(), &test::sum_aggregator()}}; }

class Writer : public testing::TestWithParam<const char*> {
 protected:
  ShuffleSetup setup{.settings = Settings{}.set("shuffle.writer", GetParam())};
};

INSTANTIATE_TEST_SUITE_P(Kinds, Writer, testing::Values("bypass", "serialized", "sort"),
                         [](const auto& kind) { return kind.param; });

TEST_P(Writer, Spark3426DeliversInMapOrderWithEveryPairOfCodecs) {
  for (const std::size_t force_records : {97UL, 100000UL}) {
    for (const int codecs : {0, 1, 2, 3}) {
      setup.spills = {40, 3, force_records};
      Trio trio(setup);
      ShuffleDependency dependency = hashed(4, 7);
      dependency.codec = static_cast<Codec>(codecs / 2);
      dependency.spill_codec = static_cast<Codec>(codecs % 2);
      const Rows rows = trio.write(dependency, 1000);

      EXPECT_TRUE(same_rows(trio.read_all(), test::by_route(rows))) << codecs;
      EXPECT_EQ(trio.total(&Metrics::spills) > 0, force_records < 1000);
      EXPECT_EQ(trio.total(&Metrics::shuffle_records_read), rows.size());
      const std::uint64_t written = trio.total(&Metrics::shuffle_bytes_written);
      EXPECT_EQ(trio.total(&Metrics::local_bytes_read) + trio.total(&Metrics::remote_bytes_read), written);
      EXPECT_EQ(written < 40 * rows.size(), dependency.codec == Codec::kZstd) << written;
    }
  }
}

TEST_P(Writer, SortsAndCombinesThroughATinyPool) {
  setup.pool_bytes = kMiB;
  setup.fetches.window_bytes = 64 * kKiB;
  for (const Reduction& reduction : {Reduction{.order = Order::kKey}, summing()}) {
    Trio trio(setup);
    const Rows rows = trio.write(hashed(3, 2, reduction), 20000);
    if (reduction.aggregator) {
      EXPECT_TRUE(same_rows(test::by_route_and_key(trio.read_all()), test::summed(rows)));
    } else {
      EXPECT_TRUE(same_rows(trio.read_all(), test::by_route_and_key(rows)));
    }
    EXPECT_GT(trio.total(&Metrics::spills), 3);
  }
}

TEST_P(Writer, CarriesOutsizedRecords) {
  setup.pool_bytes = 4 * kMiB;
  setup.fetches.window_bytes = 256 * kKiB;
  Trio trio(setup);
  const Rows rows = trio.write(hashed(3, 3), [](unsigned map) {
    Rows input = test::random_rows(map, 500);
    for (std::size_t index = 0; index < input.size(); index += 50)
      input[index].value.resize(60 * kKiB + index * kKiB * 2);
    return input;
  });
  EXPECT_TRUE(same_rows(trio.read_all(), test::by_route(rows)));
}

TEST_P(Writer, Spark4019TenRowsSurviveThousandsOfPartitionsAndEmptyMaps) {
  Trio trio(setup);
  const Rows rows = trio.write(hashed(4, 5001), [](unsigned map) { return test::random_rows(map, map % 2 * 5); });
  EXPECT_TRUE(same_rows(trio.read_all(), test::by_route(rows)));
  EXPECT_FALSE(fs::exists(trio.path(0, "data")));
}

TEST(Manager, ChoosesAWriterBySparksRules) {
  Trio trio({.settings = Settings{}.set("shuffle.bypass_threshold", "200")});
  const SortShuffleManager& manager = trio.rank(0).manager;
  EXPECT_EQ(manager.register_shuffle(hashed(1, 200)).writer, WriterKind::kBypass);
  EXPECT_EQ(manager.register_shuffle(hashed(1, 201)).writer, WriterKind::kSerialized);
  EXPECT_TRUE(manager.register_shuffle(hashed(1, 2, summing())).map_side_combine());
  EXPECT_EQ(Trio({.pool_bytes = kMiB}).rank(0).manager.register_shuffle(hashed(1, 200)).writer,
            WriterKind::kSerialized);
}

TEST(Fetcher, StaysInsideItsLimits) {
  for (const auto& [limits, requests] :
       {std::pair(FetchLimits{1000, 200, 1}, 2), {{20000, 1000, 2}, 3}, {{kMiB, 5000, 100}, 1}}) {
    Trio trio({.fetches = limits, .requests = requests});
    const Rows rows = trio.write(hashed(20, 2), 50);
    EXPECT_TRUE(same_rows(trio.read_all(), test::by_route(rows)));
    const auto& peaks = trio.rank(1).peaks;
    EXPECT_THAT(peaks.requests.load(), AllOf(testing::Gt(0), testing::Le(requests)));
    EXPECT_LE(peaks.bytes.load(), limits.window_bytes);
    EXPECT_LE(peaks.chunk_bytes.load(), limits.chunk_bytes);
  }
}

TEST(Fetcher, AsksEachPeerOnceUpToALimitOfBlocks) {
  for (const std::size_t blocks_in_request : {1UL, 2UL, 100UL}) {
    Trio trio({.fetches = {kMiB, 64 * kKiB, blocks_in_request}});
    const Rows rows = trio.write(hashed(12, 1), 20);
    EXPECT_EQ(test::read_rows(*trio.open(0, IdRange::only(0))).size(), rows.size());
    EXPECT_EQ(trio.total(&Metrics::fetch_requests), 2 * divide_up(4, blocks_in_request));
  }
}

/// The parameter is how much map output a rank keeps in memory.
class Store : public testing::TestWithParam<std::uint64_t> {
 protected:
  static void merge(Trio& trio) {
    for (const int number : {0, 1, 2})
      trio.rank(number).store.merge_files(trio.rank(number).task.resources, kShuffle, kMiB);
  }

  ShuffleSetup setup{.store = {.most_memory_bytes = GetParam(), .file_bytes = 10 * kKiB}};
};

INSTANTIATE_TEST_SUITE_P(Memory, Store, testing::Values(0, 50 * kKiB, kGiB), testing::PrintToStringParamName());

TEST_P(Store, DeliversInMapOrderBeforeAndAfterAMergeInChunksOfAnySize) {
  for (const std::size_t chunk_bytes : {kLeastChunkRoomBytes, 1000UL, 64 * kKiB}) {
    setup.fetches.chunk_bytes = chunk_bytes;
    Trio trio(setup);
    const Rows rows = trio.write(hashed(40, 7), [](unsigned map) { return test::random_rows(map, map % 4 * 40); });
    EXPECT_EQ(trio.rank(0).task.directory.files().empty(), GetParam() == kGiB);
    EXPECT_TRUE(same_rows(trio.read_all(), test::by_route(rows)));
    merge(trio);
    EXPECT_TRUE(same_rows(trio.read_all(), test::by_route(rows)));
    const std::vector<SegmentPtr> segments = trio.rank(0).store.segments(kShuffle, kAllMaps);
    EXPECT_EQ(std::ranges::count(segments, 0, &Segment::memory_bytes), GetParam() == kGiB ? 0 : 1);
  }
}

TEST_P(Store, GivesARangeOfMapsOutOfAMergedFile) {
  Trio trio(setup);
  const Rows rows = trio.write(hashed(40, 1), 30);
  merge(trio);
  EXPECT_TRUE(same_rows(test::read_rows(*trio.open(1, IdRange::only(0), IdRange{7, 29})),
                        Rows(&rows[7UL * 30], &rows[29UL * 30])));
}

TEST(Eviction, ATaskThatNeedsTheRoomGetsItAndTheOutputsShareAFile) {
  Trio trio({.pool_bytes = 4 * kMiB});
  const Rows rows = trio.write(hashed(30, 5), 1000);
  test::LoneTask& task = trio.rank(1).task;
  EXPECT_THAT(task.directory.files(), testing::IsEmpty());
  std::ignore = task.memory.allocate(task.memory.share_bytes() - 64 * kKiB);
  EXPECT_THAT(task.directory.files(), ElementsAre(testing::EndsWith("_m0_0.data"), testing::EndsWith("_m0_0.index")));
  EXPECT_TRUE(same_rows(trio.read_all(), test::by_route(rows)));
}

TEST(Merging, AFileThatIsDamagedLosesEveryMapInIt) {
  Trio trio({.store = {.most_memory_bytes = 0}});
  trio.write(hashed(9, 2), 50);
  ShuffleRank& rank = trio.rank(1);
  rank.store.merge_files(rank.task.resources, kShuffle, kMiB);
  EXPECT_THAT(rank.store.audit(kShuffle, {}, {1, 4, 7}), testing::IsEmpty());
  EXPECT_THAT(rank.store.audit(kShuffle, std::array{4}, {1, 7}), ElementsAre(1, 7));
  EXPECT_THAT(rank.task.directory.files(), testing::IsEmpty());
}

TEST(Fetcher, ACancelledReaderLeavesTheRankFitToReadAgain) {
  Trio trio({.fetches = {8000, 500, 2}, .requests = 2, .store = {.most_memory_bytes = 0}});
  const Rows rows = trio.write(hashed(6, 1), 300);
  {
    const std::unique_ptr<RecordStream> reader = trio.open(0, IdRange::only(0));
    EXPECT_FALSE(reader->next().empty());
    trio.rank(0).task.cancelled = true;
    EXPECT_THROW(reader->next(), TaskCancelled);
  }
  trio.rank(0).task.cancelled = false;
  EXPECT_EQ(trio.rank(0).task.pool.used_bytes(), 0);
  EXPECT_TRUE(same_rows(trio.read_all(), rows));
}

TEST(Fetcher, Spark8428And5928OffsetsAndBlocksPassThirtyTwoBits) {
  constexpr std::uint64_t kHoleBytes = 4 * kGiB + 5;
  Trio trio;
  test::LoneTask& task = trio.rank(1).task;
  Rows rows = test::random_rows(1, 5000);
  for (Row& row : rows) row.route = 1;
  FrameWriter writer(task.memory, task.scratch, 1000);
  writer.begin_file(Codec::kNone);
  test::write_rows(rows, writer);
  const FrameFile frames = writer.end_file();

  ScratchFile sparse(task.scratch);
  std::ofstream(sparse.path()).seekp(kHoleBytes) << std::ifstream(frames.file.path()).rdbuf();
  const std::vector<std::uint64_t> sizes = {kHoleBytes, frames.size_bytes};
  std::vector<StagedFile> files;
  files.push_back({std::move(sparse), ScratchFile(task.scratch), 0, sizes});
  write_index(*files.front().index.open(FileSystem::Mode::kCreate), sizes);
  EXPECT_EQ(trio.rank(1).store.commit({kShuffle, 0}, std::move(files)), sizes);
  trio.rank(0).tracker.register_map_output(kShuffle, 0, MapStatus(1, sizes, 2000));
  for (const int reader : {1, 2}) {
    const ShuffleRank& rank = trio.rank(reader);
    EXPECT_TRUE(
        same_rows(test::read_rows(*rank.manager.read_blocks(rank.task.resources, {kShuffle, {0, 1}, {1, 2}})), rows));
  }

  // The hole itself is a block, of which only a window is ever held.
  const ShuffleRank& rank = trio.rank(2);
  ShuffleBlockFetcher fetcher(rank.task.resources, rank.manager.access(), {kShuffle, {0, 1}, {0, 1}});
  ASSERT_TRUE(fetcher.next_block());
  EXPECT_EQ(fetcher.block().size_bytes, kHoleBytes);
  const std::string zeros(kMiB, '\0');
  std::string piece = zeros;
  for (std::uint64_t unread = kHoleBytes; unread != 0; unread -= piece.size()) {
    piece.assign(std::min(unread, kMiB), '?');
    ASSERT_EQ(fetcher.read(piece), piece.size());
    ASSERT_TRUE(zeros.starts_with(piece));
  }
  EXPECT_FALSE(fetcher.next_block());
}

TEST(Fetcher, DamageIsAFetchFailureOfItsMapWhereverItIsRead) {
  const auto overwrite = [](const std::string& path, std::streamoff offset, const std::string& bytes) {
    std::fstream(path, std::ios::in | std::ios::out).seekp(offset) << bytes;
  };
  const std::vector<std::pair<const char*, std::function<void(const std::string&)>>> damages = {
      {"data", [&](const std::string& path) { overwrite(path, 100, "damage"); }},
      {"data", [](const std::string& path) { fs::resize_file(path, 100); }},
      {"data", [](const std::string& path) { fs::resize_file(path, 0); }},
      {"data", [](const std::string& path) { fs::remove(path); }},
      {"index", [&](const std::string& path) { overwrite(path, 8, std::string(8, '\0')); }},
      {"index", [&](const std::string& path) { overwrite(path, 8, "\x7F"); }},
      {"index", [&](const std::string& path) { overwrite(path, 8, "\xFF"); }},
      {"index", [](const std::string& path) { fs::resize_file(path, 12); }},
      {"index", [](const std::string& path) { fs::remove(path); }}};
  for (const auto& [suffix, damage] : damages) {
    // An index of so many partitions is too large to be kept in memory.
    Trio trio({.pool_bytes = 4 * kMiB, .store = {.most_memory_bytes = 0}});
    ShuffleDependency dependency = hashed(6, 40000);
    dependency.make_partitioner = [](int) { return make_hash_partitioner(2); };
    trio.write(dependency, 100);
    damage(trio.path(4, suffix));
    for (const int reader : {0, 1}) {
      EXPECT_THAT([&] { std::ignore = test::read_rows(*trio.open(reader, IdRange::only(0))); },
                  testing::ThrowsMessage<FetchFailed>(HasSubstr("map task 4 of shuffle 5")));
    }
  }
}

TEST(Tracker, ARanksCacheLastsUntilTheEpochRises) {
  Trio trio;
  MapOutputTracker& driver = trio.rank(0).tracker;
  MapOutputTracker& cache = trio.rank(1).tracker;
  const auto located = [&] { return cache.locate(kShuffle, {0, 3}, IdRange::only(0)); };
  const std::vector<std::uint64_t> both = {10, 1};
  const std::vector<std::uint64_t> second_only = {0, 1};
  driver.register_map_output(kShuffle, 2, {0, both, 2000});
  driver.register_map_output(kShuffle, 1, {1, second_only, 2000});
  driver.register_map_output(kShuffle, 0, {2, both, 2000});
  EXPECT_THAT(located(), ElementsAre(FieldsAre(0, 2), FieldsAre(2, 0)));
  EXPECT_THAT(driver.partition_bytes(kShuffle, 2), ElementsAre(20, 3));

  driver.unregister_map_output(kShuffle, 0);
  EXPECT_EQ(driver.epoch(), 1);
  cache.update_epoch(0);
  EXPECT_EQ(located().size(), 2);
  cache.update_epoch(1);
  EXPECT_THAT(error_of(located), AllOf(HasSubstr("map task 0"), HasSubstr("not registered")));

  driver.register_map_output(kShuffle, 0, {1, both, 2000});
  EXPECT_EQ(driver.epoch(), 2);
  cache.update_epoch(2);
  EXPECT_THAT(located(), ElementsAre(FieldsAre(0, 1), FieldsAre(2, 0)));
}

TEST(Tracker, ALongListArrivesWholeAndIsChargedWithItsEncodedCopy) {
  constexpr int kMaps = 1000;
  Trio trio;
  const std::vector<std::uint64_t> blocks(1000, 1);
  for (int map = 0; map < kMaps; ++map)
    trio.rank(0).tracker.register_map_output(kShuffle, map, {map % 3, blocks, 2000});
  const std::vector<MapLocation> located = trio.rank(1).tracker.locate(kShuffle, {0, kMaps}, IdRange::only(999));
  ASSERT_EQ(located.size(), kMaps);
  for (int map = 0; const MapLocation& location : located) {
    EXPECT_THAT(location, FieldsAre(map, map % 3));
    ++map;
  }

  const auto charged = [&](int rank) {
    return trio.rank(rank).task.pool.fair_share_bytes() - trio.rank(rank).task.memory.share_bytes();
  };
  EXPECT_GT(charged(1), kMaps * blocks.size());
  EXPECT_EQ(charged(0), 2 * charged(1));
}

TEST(Tracker, UnregisteringGivesBackFilesAndMemory) {
  Trio trio;
  trio.write(hashed(6, 4), 50);
  trio.read_all();
  for (const int number : {0, 1, 2}) {
    ShuffleRank& rank = trio.rank(number);
    EXPECT_LT(rank.task.memory.share_bytes(), rank.task.pool.fair_share_bytes());
    rank.manager.unregister_shuffle(kShuffle);
    EXPECT_EQ(rank.task.memory.share_bytes(), rank.task.pool.fair_share_bytes());
    EXPECT_THAT(rank.task.directory.files(), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace faro::detail
