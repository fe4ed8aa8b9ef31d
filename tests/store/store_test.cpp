// How a map output is indexed, committed and removed. tests/shuffle reads outputs back through the fetcher.
#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "store/chunk_writer.hpp"
#include "store/index_file.hpp"
#include "store/map_output_writer.hpp"
#include "support/errors.hpp"
#include "support/lone_task.hpp"

namespace faro::detail {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Sizes = std::vector<std::uint64_t>;

class StoredFiles : public testing::Test {
 protected:
  Sizes commit(std::string_view bytes, const Sizes& sizes) {
    SegmentWriter writer = store.make_writer(kName);
    writer.write({&bytes, 1}, sizes);
    return store.commit(kName, writer.finish(sizes));
  }

  [[nodiscard]] std::string name(const char* suffix) const {
    return task.scratch.directories().front().substr(task.directory.path().size() + 1) + "/shuffle_3_7_0" + suffix;
  }

  void expect_only_the_pair() const {
    EXPECT_THAT(task.directory.files(), ElementsAre(EndsWith("/shuffle_3_7_0.data"), EndsWith("/shuffle_3_7_0.index")));
  }

  [[nodiscard]] SegmentPtr segment() const { return store.segments(3, kAllMaps).at(0); }

  static constexpr OutputName kName{3, 7};
  test::LoneTask task{kMiB};
  MapOutputStore store{task.scratch, task.pool, {.file_bytes = 1000}};
};

TEST_F(StoredFiles, HaveSparksIndex) {
  commit(std::string(259, 'x'), {1, 0, 258});
  expect_only_the_pair();
  EXPECT_EQ(task.directory.read(name(".index")), std::string("\0\0\0\0\0\0\0\0"
                                                             "\0\0\0\0\0\0\0\1"
                                                             "\0\0\0\0\0\0\0\1"
                                                             "\0\0\0\0\0\0\1\3",
                                                             32));
  EXPECT_THAT(segment()->extent(2), FieldsAre(1, 258));
  store.remove(3, kAllMaps);
  EXPECT_THAT(task.directory.files(), IsEmpty());
  EXPECT_THAT(store.segments(3, kAllMaps), IsEmpty());
}

TEST_F(StoredFiles, ALargeOutputIsCutByPartitionAndGoesInPieces) {
  Sizes sizes(20000);
  std::string bytes;
  for (std::size_t index = 0; index < sizes.size(); ++index)
    bytes.append(sizes[index] = index % 3, static_cast<char>(index));
  EXPECT_EQ(commit(bytes, sizes), sizes);
  EXPECT_EQ(task.directory.files().size(), 40);
  std::string all(bytes.size(), '?');
  segment()->read(0, all);
  EXPECT_TRUE(all == bytes);

  store.remove_partitions_before(3, 10500, true);
  EXPECT_EQ(task.directory.files().size(), 20);
  for (std::uint64_t offset = 0, partition = 0; partition < sizes.size(); offset += sizes[partition++]) {
    if (partition < 10500) continue;
    ASSERT_THAT(segment()->extent(static_cast<int>(partition)), FieldsAre(offset, sizes[partition]));
  }
}

TEST_F(StoredFiles, RefuseWhatIsNoIndex) {
  const auto refusal = [&](const std::string& bytes) {
    const std::string path = task.directory.write("index", bytes);
    return test::error_of([&] { std::ignore = read_index(*posix_file_system().open(path, FileSystem::Mode::kRead)); });
  };
  const std::string zero(8, '\0');
  const std::string one = zero.substr(1) + '\1';
  EXPECT_THAT(refusal(""), HasSubstr("0 bytes"));
  EXPECT_THAT(refusal(zero + "x"), HasSubstr("9 bytes"));
  EXPECT_THAT(refusal(one + one), HasSubstr("first offset"));
  EXPECT_THAT(refusal(zero + one + zero), HasSubstr("do not rise"));
  EXPECT_THAT(refusal(zero + std::string(8, '\xFF')), HasSubstr("do not rise"));
}

TEST_F(StoredFiles, TheFirstWholeAttemptWins) {
  commit("first", {2, 3});
  EXPECT_THAT(commit("second", {5, 1}), ElementsAre(2, 3));
  EXPECT_EQ(task.directory.read(name(".data")), "first");
  expect_only_the_pair();
}

TEST_F(StoredFiles, ALaterAttemptReplacesAPairThatIsNotWhole) {
  commit("first", {2, 3});
  for (const char* suffix : {".data", ".index"}) {
    task.directory.write(name(suffix), "cut");
    EXPECT_THAT(commit("second", {5, 1}), ElementsAre(5, 1));
    std::filesystem::remove(task.directory.path(name(suffix)));
    EXPECT_THAT(commit("the third", {4, 5}), ElementsAre(4, 5));
    EXPECT_EQ(task.directory.read(name(".data")), "the third");
    expect_only_the_pair();
  }
}

TEST_F(StoredFiles, Spark8029RacingAttemptsAllAdoptOneOutput) {
  std::vector<Sizes> adopted(8);
  std::vector<std::jthread> attempts;
  for (std::size_t size = 1; size <= adopted.size(); ++size) {
    attempts.emplace_back([&, size] { adopted[size - 1] = commit(std::string(size, 'x'), {size}); });
  }
  attempts.clear();
  EXPECT_THAT(adopted, Each(ElementsAre(task.directory.read(name(".data")).size())));
  expect_only_the_pair();
}

TEST_F(StoredFiles, AChunkWithAnyBitOfItsFramingFlippedIsRefused) {
  commit("abcde", {2, 3});
  std::string bytes(1000, '\0');
  bytes.resize(write_chunk(store, {.shuffle = 3, .maps = kAllMaps, .end_partition = 2, .most_blocks = 10}, bytes));
  EXPECT_THAT(Chunk::parse(bytes).pieces,
              ElementsAre(FieldsAre(BlockId{0, 7}, 2, "ab"), FieldsAre(BlockId{1, 7}, 3, "cde")));
  for (std::size_t bit = 0; bit < 8 * (bytes.size() - 5); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    EXPECT_THROW(std::ignore = Chunk::parse(damaged), CorruptData) << bit;
  }
}

}  // namespace
}  // namespace faro::detail
