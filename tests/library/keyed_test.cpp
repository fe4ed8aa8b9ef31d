// Aggregations, groups and joins.
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "library/model.hpp"

namespace faro::test {
namespace {

using Numbers = std::vector<std::int64_t>;
using Group = std::pair<std::string, Numbers>;
using Side = std::optional<std::int64_t>;
using Joined = std::pair<std::string, std::pair<Side, Side>>;

class Keyed : public ModelTest {
 protected:
  const Rows others = random_rows(GetParam().rows / 8 + 2, seed + 1);
};

std::vector<Group> groups_of(const Rows& rows) {
  std::map<std::string, Numbers> groups;
  for (const auto& [key, value] : rows) groups[key].push_back(value);
  return {groups.begin(), groups.end()};
}

Numbers read_all(Values<std::int64_t>& values) {
  Numbers all;
  for (const std::int64_t value : values) all.push_back(value);
  return all;
}

Group whole_group(const std::string& key, Values<std::int64_t>& values) { return {key, read_all(values)}; }

std::vector<Joined> nested_loop_join(const Rows& lefts, const Rows& rights, bool all_lefts, bool all_rights) {
  std::vector<Joined> joined;
  std::set<std::string> matched;
  for (const Row& left : lefts) {
    for (const Row& right : rights) {
      if (left.first != right.first) continue;
      joined.push_back({left.first, {left.second, right.second}});
      matched.insert(left.first);
    }
  }
  for (const auto& [key, value] : lefts) {
    if (all_lefts && !matched.contains(key)) joined.push_back({key, {value, std::nullopt}});
  }
  for (const auto& [key, value] : rights) {
    if (all_rights && !matched.contains(key)) joined.push_back({key, {std::nullopt, value}});
  }
  return sorted(joined);
}

template <class T>
std::vector<Joined> rows_of(const Dataset<T>& join) {
  const std::vector<T> rows = join.collect();
  return sorted(std::vector<Joined>(rows.begin(), rows.end()));
}

TEST_P(Keyed, CombinersOfFixedSizeSeeEveryValue) {
  using Tally = std::pair<std::int64_t, std::int64_t>;
  Rows sums;
  std::vector<std::pair<std::string, Tally>> tallies;
  for (const auto& [key, values] : groups_of(rows)) {
    sums.emplace_back(key, std::accumulate(values.begin(), values.end(), std::int64_t{0}));
    tallies.emplace_back(key, Tally(std::ssize(values), sums.back().second));
  }
  const auto add = [](Tally& tally, std::int64_t value) { tally = {tally.first + 1, tally.second + value}; };
  const auto merge = [](Tally left, Tally right) {
    return Tally(left.first + right.first, left.second + right.second);
  };
  run([&](Context& context) {
    EXPECT_EQ(sorted(spread(context, rows).reduce_by_key(std::plus<>{}).collect()), sums);
    EXPECT_EQ(sorted(spread(context, rows).aggregate_by_key(Tally(), add, merge, 3).collect()), tallies);
  });
}

TEST_P(Keyed, CombinersThatGrowSeeEveryValue) {
  std::vector<Group> expected = groups_of(rows);
  for (Group& group : expected) group.second = sorted(group.second);
  const auto create = [](std::int64_t value) { return Numbers{value}; };
  const auto add = [](Numbers& all, std::int64_t value) { all.push_back(value); };
  const auto merge = [](Numbers& all, const Numbers& more) { all.insert(all.end(), more.begin(), more.end()); };
  run([&](Context& context) {
    const Dataset<Group> combined = spread(context, rows).combine_by_key(create, add, merge);
    EXPECT_EQ(sorted(combined.map_values(sorted<std::int64_t>).collect()), expected);
  });
}

TEST_P(Keyed, DistinctKeepsOneOfEach) {
  const std::set<Row> expected(rows.begin(), rows.end());
  run([&](Context& context) {
    const Dataset<Row> dataset = spread(context, rows);
    EXPECT_EQ(sorted(dataset.concat(dataset).distinct().collect()), Rows(expected.begin(), expected.end()));
  });
}

TEST_P(Keyed, GroupsHaveTheDatasetsOrderUnlessSorted) {
  const std::vector<Group> as_given = groups_of(rows);
  std::vector<Group> rising = as_given;
  std::vector<Group> by_magnitude = as_given;
  for (Group& group : rising) group.second = sorted(group.second);
  for (Group& group : by_magnitude) {
    std::stable_sort(group.second.begin(), group.second.end(),
                     [](std::int64_t left, std::int64_t right) { return std::abs(left) > std::abs(right); });
  }
  run([&](Context& context) {
    const auto groups = spread(context, rows).group_by_key();
    EXPECT_EQ(sorted(groups.map_groups(whole_group).collect()), as_given);
    EXPECT_EQ(sorted(groups.sorted().map_groups(whole_group).collect()), rising);
    const auto largest_first = groups.sorted_by([](std::int64_t value) { return descending(std::abs(value)); });
    EXPECT_EQ(sorted(largest_first.map_groups(whole_group).collect()), by_magnitude);
  });
}

TEST_P(Keyed, AGroupNeedNotBeReadToItsEnd) {
  Rows firsts;
  for (const auto& [key, values] : groups_of(rows)) {
    if (key.size() % 2 == 0) firsts.emplace_back(key, values.front());
  }
  const auto first_of_some = [](const std::string& key, auto& values, auto& emit) {
    if (key.size() % 2 == 0) emit(key, *values.begin());
  };
  run([&](Context& context) {
    EXPECT_EQ(sorted(spread(context, rows).group_by_key(2).flat_map_groups<Row>(first_of_some).collect()), firsts);
  });
}

TEST_P(Keyed, JoinsMatchNestedLoops) {
  const auto inner = nested_loop_join(rows, others, false, false);
  const auto left = nested_loop_join(rows, others, true, false);
  const auto right = nested_loop_join(rows, others, false, true);
  const auto full = nested_loop_join(rows, others, true, true);
  run([&](Context& context) {
    const Dataset<Row> lefts = spread(context, rows);
    const Dataset<Row> rights = spread(context, others);
    EXPECT_EQ(rows_of(lefts.join(rights)), inner);
    EXPECT_EQ(rows_of(lefts.left_join(rights, 3)), left);
    EXPECT_EQ(rows_of(lefts.right_join(rights)), right);
    EXPECT_EQ(rows_of(lefts.full_join(rights)), full);
  });
}

TEST_P(Keyed, CogroupGivesBothSidesOfEveryKey) {
  using Both = std::pair<std::string, std::pair<Numbers, Numbers>>;
  std::map<std::string, std::pair<Numbers, Numbers>> expected;
  for (const auto& [key, value] : rows) expected[key].first.push_back(value);
  for (const auto& [key, value] : others) expected[key].second.push_back(value);
  const auto both = [](const std::string& key, auto& lefts, auto& rights) {
    return Both(key, {read_all(lefts), read_all(rights)});
  };
  run([&](Context& context) {
    EXPECT_EQ(sorted(spread(context, rows).cogroup(spread(context, others)).map_groups(both).collect()),
              std::vector<Both>(expected.begin(), expected.end()));
  });
}

TEST_P(Keyed, OnlyASideThatIsOutOfPlaceIsShuffled) {
  const auto expected = nested_loop_join(rows, others, false, false);
  run([&](Context& context) {
    const Dataset<Row> lefts = spread(context, rows).partition_by(HashPartitioner{6});
    const Dataset<Row> rights = spread(context, others).partition_by(HashPartitioner{6});
    EXPECT_EQ(lefts.count() + rights.count(), rows.size() + others.size());
    // collect() passes its records through scratch as well.
    const auto shuffled_by = [&](const auto& join) {
      const std::uint64_t before = context.metrics().shuffle_records_written;
      EXPECT_EQ(rows_of(join), expected);
      return context.metrics().shuffle_records_written - before - expected.size();
    };
    EXPECT_EQ(shuffled_by(lefts.map_values(std::identity{}).join(rights)), 0U);
    EXPECT_EQ(shuffled_by(lefts.join(spread(context, others))), others.size());
    // A map may have changed the keys.
    EXPECT_EQ(shuffled_by(lefts.map(std::identity{}).join(rights)), rows.size());
  });
}

TEST_P(Keyed, AHotKeysPartitionIsSplitWhereThatKeepsEveryRowOnce) {
  Rows hot = rows;
  for (std::int64_t number = 0; number < 3000; ++number) hot.emplace_back("hot", number);
  Rows few = others;
  few.insert(few.end(), {{"hot", 1}, {"hot", 2}});
  const Settings settings = tight_settings().set("shuffle.partition_size=4K").set("join.broadcast_size=0");
  run_ranks(GetParam().ranks, settings, [&](Context& context) {
    const Dataset<Row> lefts = spread(context, hot);
    const Dataset<Row> rights = spread(context, few);
    const auto tasks_of = [&](const auto& join, const auto& expected) {
      EXPECT_EQ(rows_of(join), expected);
      const std::uint64_t before = context.metrics().tasks;
      EXPECT_EQ(join.count(), expected.size());
      return context.metrics().tasks - before;
    };
    const std::uint64_t whole = tasks_of(lefts.full_join(rights), nested_loop_join(hot, few, true, true));
    EXPECT_GT(tasks_of(lefts.join(rights), nested_loop_join(hot, few, false, false)), whole);
    EXPECT_GT(tasks_of(rights.join(lefts), nested_loop_join(few, hot, false, false)), whole);
    EXPECT_GT(tasks_of(lefts.left_join(rights), nested_loop_join(hot, few, true, false)), whole);
    EXPECT_EQ(tasks_of(lefts.right_join(rights), nested_loop_join(hot, few, false, true)), whole);
  });
}

TEST(Joins, TakeValuesThatCannotBeAssigned) {
  struct Versioned {
    const int version = 1;
    std::int64_t number = 0;
  };
  Context context;
  const auto rows = context.range(10).map([](std::int64_t number) {
    return std::pair(number % 5, Versioned{1, number});
  });
  EXPECT_EQ(rows.join(rows).count(), 20U);
}

TEST(Joins, ALoneRightValueThatIsReplayedFromScratchReachesEveryLeftOne) {
  static constexpr std::size_t kBytes = 1'500'000;
  Context context(Settings{}.set("memory=128M").set("threads=2"));
  const auto long_values = [&](std::int64_t count, char first) {
    return context.range(count).map(
        [first](std::int64_t number) { return std::pair(0, std::string(kBytes, static_cast<char>(first + number))); });
  };
  const auto ends = [](const std::pair<int, std::pair<std::string, std::string>>& row) {
    const auto& [left, right] = row.second;
    return std::string{left.at(kBytes - 1), right.at(0), right.at(kBytes - 1)};
  };
  const std::vector<std::string> rows = long_values(3, 'a').join(long_values(1, 'r')).map(ends).collect();
  EXPECT_EQ(std::multiset(rows.begin(), rows.end()), (std::multiset<std::string>{"arr", "brr", "crr"}));
  EXPECT_GT(context.metrics().spills, 0U);
}

TEST(Joins, ASmallSideIsBroadcastUnlessItsUnmatchedRowsAreWanted) {
  const Rows large = random_rows(5000, 1);
  const Rows small = {{"", 1}, {"7", 2}, {"7", 3}, {"none", 4}};
  run_ranks(3, Settings{}.set("join.broadcast_size=1K"), [&](Context& context) {
    const auto shuffled_by = [&](const auto& join, const auto& expected) {
      const std::uint64_t before = context.metrics().shuffle_records_written;
      EXPECT_EQ(rows_of(join), expected);
      return context.metrics().shuffle_records_written - before - expected.size();
    };
    const Dataset<Row> lefts = spread(context, large);
    const Dataset<Row> rights = spread(context, small);
    EXPECT_EQ(shuffled_by(rights.join(lefts), nested_loop_join(small, large, false, false)), small.size());
    EXPECT_EQ(shuffled_by(lefts.left_join(rights), nested_loop_join(large, small, true, false)), small.size());
    EXPECT_GT(shuffled_by(lefts.right_join(rights), nested_loop_join(large, small, false, true)), large.size());
  });
}

TEST(Partitions, AreCoalescedAfterCombiningAndStillKeepKeysWhereAJoinExpectsThem) {
  run_ranks(2, Settings{}.set("shuffle.partition_size=16K"), [](Context& context) {
    const auto tally = [](std::int64_t number) { return Row(std::to_string(number % 50), 1); };
    const Dataset<Row> counts = context.range(20000).map(tally).reduce_by_key(std::plus<>{});
    EXPECT_EQ(counts.count(), 50U);
    const std::uint64_t before = context.metrics().tasks;
    EXPECT_EQ(counts.count(), 50U);
    EXPECT_LT(context.metrics().tasks - before, 10U);
    EXPECT_EQ(counts.join(context.range(50).map(tally)).count(), 50U);
  });
}

TEST(FloatKeys, Spark26021ZerosAreOneGroupAndSoAreNaNs) {
  run_ranks(2, {}, [](Context& context) {
    const std::vector<std::pair<double, int>> ones = {{0.0, 1}, {std::nan("1"), 1}, {-0.0, 1}, {-std::nan("2"), 1}};
    EXPECT_EQ(spread(context, ones).reduce_by_key(std::plus<>{}).values().collect(), (std::vector{2, 2}));
  });
}

INSTANTIATE_TEST_SUITE_P(Shapes, Keyed, shapes(), shape_name);

}  // namespace
}  // namespace faro::test
