// faro::Table. The language is tested in tests/sql.
#include <gmock/gmock.h>

#include <map>
#include <optional>
#include <tuple>

#include "library/model.hpp"
#include "support/errors.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {
namespace {

using Cells = std::tuple<std::string, std::int64_t>;

Rows rows_in(const Table& table) {
  Rows rows;
  for (const auto& [key, value] : table.to_dataset<Cells>().collect()) rows.emplace_back(key, value);
  return rows;
}

Table table_of(const Context& context, const Rows& rows) {
  return Table::from(spread(context, std::vector<Cells>(rows.begin(), rows.end())), {"key", "value"});
}

using TableSteps = ModelTest;

TEST_P(TableSteps, AgreeWithAModel) {
  std::map<std::string, std::int64_t> sums;
  for (const auto& [key, value] : rows) {
    if (value > 0) sums[key] += 2 * value;
  }
  Rows joined = rows;
  std::erase_if(joined, [&](const Row& row) { return !sums.contains(row.first); });
  for (Row& row : joined) row.second += sums[row.first];
  run([&](Context& context) {
    const Table table = table_of(context, rows);
    EXPECT_EQ(rows_in(table), rows);
    const Table totals = table.where("value > 0").group_by("key").agg("sum(value * 2) AS total");
    EXPECT_EQ(rows_in(totals.sort("key")), Rows(sums.begin(), sums.end()));
    EXPECT_EQ(sorted(rows_in(table.join(totals, "key").select("key, value + total"))), sorted(joined));
    EXPECT_EQ(table.join(totals, "l.key = r.key", JoinKind::kAnti).count(), rows.size() - joined.size());
    EXPECT_EQ(totals.distinct("key").limit(5).count(), std::min<std::size_t>(sums.size(), 5));
  });
}

TEST_P(TableSteps, ASeededShuffleIsTheSameAtAnyRanks) {
  const auto shuffles = [&](const Context& context) {
    const Table table = table_of(context, rows);
    return std::vector{rows_in(table.shuffle(1)), rows_in(table.shuffle(2)), rows_in(table.distinct().shuffle(1))};
  };
  std::vector<Rows> alone;
  run_ranks(1, {}, [&](Context& context) { alone = shuffles(context); });
  EXPECT_EQ(sorted(alone[0]), sorted(rows));
  EXPECT_TRUE(rows.size() < 10 || alone[0] != alone[1]);
  run([&](Context& context) { EXPECT_EQ(shuffles(context), alone); });
}

TEST_P(TableSteps, PartitionByPutsEqualKeysOnOneRank) {
  run([&](Context& context) {
    const Table parts = table_of(context, rows).partition_by("key");
    EXPECT_EQ(sorted(rows_in(parts)), sorted(rows));
    std::map<std::string, std::ptrdiff_t> counts;
    for (const Cells& row : parts.to_dataset<Cells>().to_local()) ++counts[std::get<0>(row)];
    for (const auto& [key, count] : counts) EXPECT_EQ(count, std::ranges::count(rows, key, &Row::first));
  });
}

INSTANTIATE_TEST_SUITE_P(Shapes, TableSteps, testing::Values(Shape{2, true, 600}, Shape{3, false, 0}), shape_name);

TEST(TableFiles, AreReadQueriedAndWritten) {
  const TemporaryDirectory directory;
  directory.write("in.csv", "zip,n\n501,1\n10001,\n");
  const Context context;
  const Table table = context.read_table(directory.path("in.csv"), {.types = {{"zip", "text"}}});
  EXPECT_EQ(table.schema(), (std::vector<ColumnInfo>{{"zip", "text"}, {"n", "bigint"}}));
  const Table result = context.sql("select zip, n + $1 as n from t", {.tables = {{"t", table}}, .parameters = {"5"}});
  result.write(directory.path("out.jsonl"));
  EXPECT_EQ(directory.read("out.jsonl"), "{\"zip\":\"501\",\"n\":6}\n{\"zip\":\"10001\",\"n\":null}\n");
  EXPECT_EQ(result.preview(), "zip       n\n-----  ----\n501       6\n10001  NULL\n");

  using WithNulls = std::tuple<int, std::optional<double>>;
  EXPECT_EQ(result.to_dataset<WithNulls>().collect(), (std::vector<WithNulls>{{501, 6}, {10001, std::nullopt}}));
  EXPECT_THAT(error_of([&] { static_cast<void>(table.where("m > 1")); }), testing::HasSubstr("no column 'm'"));
  EXPECT_THAT(error_of([&] { rows_in(result); }), testing::HasSubstr("std::optional"));
}

}  // namespace
}  // namespace faro::test
