#include "aggregate/hot_key_cache.hpp"

#include <gmock/gmock.h>

#include <map>

#include "sort/external_sorter.hpp"
#include "sort/packed_record_buffer.hpp"
#include "sort/routed_rows.hpp"

namespace faro::detail {
namespace {

/// A hash of a sequence of numbers. Joining two is associative, and changes with their order.
struct SequenceHash {
  std::uint64_t hash = 0;
  std::uint64_t power = 1;

  [[nodiscard]] static SequenceHash of(std::string_view value) { return {load<std::uint64_t>(value.data()), 1000003}; }
  [[nodiscard]] SequenceHash then(SequenceHash next) const {
    return {hash * next.power + next.hash, power * next.power};
  }
};

class SequenceHasher final : public Aggregator {
 public:
  [[nodiscard]] std::size_t combiner_size() const override { return sizeof(SequenceHash); }
  void create_combiner(char* combiner, std::string_view value) const override {
    store(combiner, SequenceHash::of(value));
  }
  void merge_value(char* combiner, std::string_view value) const override {
    store(combiner, at(combiner).then(SequenceHash::of(value)));
  }
  void merge_combiners(char* combiner, const char* other) const override {
    store(combiner, at(combiner).then(at(other)));
  }

  static SequenceHash at(const char* bytes) { return {load<std::uint64_t>(bytes), load<std::uint64_t>(bytes + 8)}; }
};

std::map<std::string, std::uint64_t> hashes_by_key(const test::Rows& rows) {
  std::map<std::string, std::uint64_t> hashes;
  for (const test::Row& row : rows) {
    const SequenceHash next = row.holds_combiner ? SequenceHasher::at(row.value.data()) : SequenceHash::of(row.value);
    hashes[row.key] = SequenceHash{hashes[row.key]}.then(next).hash;
  }
  return hashes;
}

struct RowCollector final : RecordSink {
  void write(RecordBatch batch) override { test::append_rows(batch, rows); }

  test::Rows rows;
};

TEST(HotKeyCache, AShortKeyIsWhollyCombinedOrWhollyPassedOn) {
  const test::Rows rows = test::random_rows(1, 20000);
  test::LoneTask task(test::kTinyPoolBytes);
  const SequenceHasher hasher;
  ASSERT_TRUE(HotKeyCache::suits(hasher, task.memory));
  HotKeyCache cache(hasher, task.memory);
  RowCollector out;
  test::for_each_batch(rows, [&](RecordBatch batch) { out.write(cache.combine(batch)); });
  const auto passed = hashes_by_key(out.rows);
  const std::size_t passed_rows = out.rows.size();
  cache.write_to(out);

  EXPECT_GT(out.rows.size(), passed_rows + 500);
  for (const test::Row& row : std::span(out.rows).subspan(passed_rows)) {
    EXPECT_LT(row.key.size(), kShortKeyBytes);
    EXPECT_FALSE(passed.contains(row.key));
  }
  EXPECT_EQ(hashes_by_key(out.rows), hashes_by_key(rows));
}

TEST(HotKeyCache, GrowsWhenCrowdedWithinAnEighthOfAShareAndLosesNothing) {
  constexpr std::size_t kKeys = 40'000;
  test::Rows rows = test::random_rows(3, 12 * kKeys);
  for (std::size_t index = 0; index < rows.size(); ++index) rows[index].key = std::to_string(mix(index % kKeys) >> 24);
  test::LoneTask task(32 * kMiB);
  const SequenceHasher hasher;
  HotKeyCache cache(hasher, task.memory);
  RowCollector out;
  std::vector<std::size_t> passed;
  for (auto next = rows.begin(); next != rows.end(); next += kKeys) {
    const std::size_t before = out.rows.size();
    test::for_each_batch({next, next + kKeys}, [&](RecordBatch batch) { out.write(cache.combine(batch)); });
    passed.push_back(out.rows.size() - before);
  }
  cache.write_to(out);

  EXPECT_LT(passed.back(), passed.front() / 2);
  EXPECT_LT(task.memory.peak_bytes(), (4 + 1) * kMiB + 64 * kKiB) << "the last cache, and the one before it";
  EXPECT_TRUE(hashes_by_key(out.rows) == hashes_by_key(rows));
}

TEST(HotKeyCache, AMapTaskKeepsEachKeysOrderAsTheCacheComesAndGoes) {
  // A few hot keys, then those among enough rare ones to close the table, then mostly keys that are too long.
  test::Rows rows = test::random_rows(2, 520'000);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (index < 400'000 && index % 16 != 0) rows[index].key = std::to_string(index % 50);
    if (index > 40'000 && index < 400'000 && index % 3 == 0) rows[index].key = std::to_string(index % 330'000);
  }
  const auto expected = hashes_by_key(rows);
  const SequenceHasher hasher;
  for (const std::size_t pool_bytes : {4 * kMiB, 64 * kMiB}) {
    test::LoneTask task(pool_bytes);
    test::ByKeySize partitioner;
    PackedRecordBuffer uncombined(test::ByKeySize::kPartitions);
    ExternalAppendOnlyMap map(task.resources, hasher, {&partitioner}, {&uncombined, true});
    test::write_rows(rows, map);
    const test::Rows written = test::output_of(map);
    EXPECT_LT(written.size(), rows.size() / 2);
    EXPECT_TRUE(hashes_by_key(written) == expected) << pool_bytes;
  }
}

}  // namespace
}  // namespace faro::detail
