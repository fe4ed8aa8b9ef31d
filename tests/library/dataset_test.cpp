// Sources, narrow steps, orderings and actions.
#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>
#include <numeric>

#include "library/model.hpp"
#include "support/errors.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {
namespace {

using Numbers = std::vector<std::int64_t>;
using Lines = std::vector<std::string>;

class Datasets : public ModelTest {};

Numbers iota(std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

template <class Less>
Rows stable_sorted(Rows rows, Less less) {
  std::stable_sort(rows.begin(), rows.end(), less);
  return rows;
}

bool by_key(const Row& left, const Row& right) { return left.first < right.first; }
bool by_falling_value(const Row& left, const Row& right) { return left.second > right.second; }

template <class T>
std::vector<std::vector<T>> partitions_of(const Dataset<T>& dataset) {
  const auto whole = [](Values<T>& records, Emit<std::vector<T>>& emit) {
    std::vector<T> partition;
    for (const T& record : records) partition.push_back(record);
    emit(partition);
  };
  return dataset.template map_partitions<std::vector<T>>(whole).collect();
}

Rows joined(const std::vector<Rows>& parts) {
  Rows all;
  for (const Rows& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// Each key's rows are in one partition, in the order that they had.
void expect_keys_together(const std::vector<Rows>& partitions, const Rows& rows) {
  EXPECT_EQ(stable_sorted(joined(partitions), by_key), stable_sorted(rows, by_key));
  std::map<std::string, const Rows*> homes;
  for (const Rows& partition : partitions) {
    for (const Row& row : partition) EXPECT_EQ(homes.emplace(row.first, &partition).first->second, &partition);
  }
}

TEST_P(Datasets, TextFilesAreReadAndWrittenInOrder) {
  Lines lines;
  Lines values;
  std::string text;
  for (const auto& [key, value] : rows) {
    values.push_back(std::to_string(value));
    text += lines.emplace_back(fmt::format("{}\t{}", key, value)) + '\n';
  }
  const TemporaryDirectory directory;
  const std::string input = directory.write("input", text);
  run([&](Context& context) {
    EXPECT_EQ(context.read_lines(input).collect(), lines);
    const Dataset<Record> records = context.read_records(input, Format::lines());
    EXPECT_EQ(records.map([](const Record& record) { return std::string(record.field(1)); }).collect(), values);
    records.cache().write_records(directory.path("records"));
    spread(context, lines).write_lines(directory.path("lines/"), {.parts = 2});
  });
  EXPECT_EQ(directory.read("records"), text);
  EXPECT_EQ(directory.read("lines"), text);
}

TEST_P(Datasets, NarrowStepsKeepTheOrder) {
  Rows expected;
  for (const auto& [key, value] : rows) {
    if (value % 3 != 0) expected.insert(expected.end(), key.size() % 3, Row(key + '!', -value));
  }
  run([&](Context& context) {
    const Dataset<Row> changed = spread(context, rows)
                                     .filter([](const Row& row) { return row.second % 3 != 0; })
                                     .flat_map<Row>([](const Row& row, auto& emit) {
                                       for (std::size_t left = row.first.size() % 3; left != 0; --left) emit(row);
                                     })
                                     .map([](const Row& row) { return Row(row.first + '!', row.second); })
                                     .map_values(std::negate<>{});
    EXPECT_EQ(changed.collect(), expected);
    EXPECT_EQ(joined(partitions_of(changed)), expected);
    EXPECT_EQ(changed.concat(spread(context, rows)).collect(), joined({expected, rows}));
  });
}

TEST_P(Datasets, KeysAndValuesAreTheHalvesOfPairs) {
  Lines keys;
  Numbers values;
  for (const auto& [key, value] : rows) {
    keys.push_back(key);
    values.push_back(value);
  }
  run([&](Context& context) {
    EXPECT_EQ(spread(context, rows).keys().collect(), keys);
    EXPECT_EQ(spread(context, rows).values().collect(), values);
  });
}

TEST_P(Datasets, IndexesCountFromZeroAfterAnyStep) {
  Rows all;
  Rows filtered;
  for (const Row& row : rows) {
    all.emplace_back(row.first, std::ssize(all));
    if (row.first.size() > 1) filtered.emplace_back(row.first, std::ssize(filtered));
  }
  run([&](Context& context) {
    const Dataset<std::string> keys = spread(context, rows).keys();
    EXPECT_EQ(keys.zip_with_index().collect(), all);
    EXPECT_EQ(keys.filter([](std::string_view key) { return key.size() > 1; }).zip_with_index().collect(), filtered);
  });
}

TEST_P(Datasets, ASeedGivesOneSampleAndOneOrderInEveryShape) {
  constexpr std::int64_t kCount = 2000;
  Numbers sample;
  Numbers order;
  run_ranks(1, Settings{}.set("threads", "1"), [&](Context& context) {
    sample = context.range(kCount).sample(0.25, seed).collect();
    order = context.range(kCount).shuffle(seed).collect();
  });
  EXPECT_NEAR(static_cast<double>(sample.size()), 500, 80);
  EXPECT_EQ(sorted(sample), sample);
  EXPECT_EQ(sorted(order), iota(kCount));
  EXPECT_NEAR(std::accumulate(order.begin(), order.begin() + 1000, 0.0) / 1000, 1000, 60);

  run([&](Context& context) {
    const Dataset<std::int64_t> numbers = spread(context, iota(kCount));
    EXPECT_EQ(numbers.sample(0.25, seed).collect(), sample);
    EXPECT_EQ(numbers.shuffle(seed).collect(), order);
    EXPECT_NE(numbers.shuffle(seed + 1).collect(), order);
    EXPECT_EQ(numbers.sample(0, seed).count(), 0U);
    EXPECT_EQ(numbers.sample(1, seed).collect(), iota(kCount));
  });
}

TEST_P(Datasets, ACacheComputesItsRecordsOnce) {
  std::atomic<std::size_t> calls = 0;
  run([&](Context& context) {
    const Dataset<Row> cached = spread(context, rows).filter([&](const Row&) { return ++calls != 0; }).cache();
    EXPECT_EQ(cached.count(), rows.size());
    EXPECT_EQ(cached.collect(), rows);
  });
  EXPECT_EQ(calls, rows.size());
}

TEST_P(Datasets, SortsAreStable) {
  const Rows in_key_order = stable_sorted(rows, by_key);
  Rows firsts;
  std::unique_copy(in_key_order.begin(), in_key_order.end(), std::back_inserter(firsts), std::not_fn(by_key));
  run([&](Context& context) {
    const Dataset<Row> dataset = spread(context, rows);
    EXPECT_EQ(dataset.sort_by_key().collect(), in_key_order);
    EXPECT_EQ(dataset.sort_by_key({.unique = true}).collect(), firsts);
    EXPECT_EQ(dataset.cache().sort_by([](const Row& row) { return descending(row.second); }).collect(),
              stable_sorted(rows, by_falling_value));
    const auto write_both = [](const Row& row, KeyWriter& key) {
      key.add(row.first);
      key.add(row.second);
    };
    EXPECT_EQ(dataset.sort_by(write_both).collect(), sorted(rows));
  });
}

TEST_P(Datasets, SortingWithinPartitionsMovesNoRecordOutOfItsOwn) {
  std::vector<Rows> expected(3);
  for (std::size_t index = 0; index < rows.size(); ++index) expected[index % 3].push_back(rows[index]);
  for (Rows& partition : expected) partition = stable_sorted(partition, by_key);
  run([&](Context& context) {
    EXPECT_EQ(partitions_of(spread(context, rows).repartition(3).sort_within_partitions(&Row::first)), expected);
  });
}

TEST_P(Datasets, DisorderIsTheFirstRecordThatASortWouldMoveOrDrop) {
  const auto describe = [](const Row& row) { return fmt::format("{} {}", row.first, row.second); };
  const auto after_first = [&](const Rows& all, auto is_wrong) -> std::optional<std::string> {
    const auto before = std::adjacent_find(all.begin(), all.end(), is_wrong);
    return before == all.end() ? std::nullopt : std::optional(describe(before[1]));
  };
  const auto falls = [](const Row& left, const Row& right) { return by_key(right, left); };
  const Rows in_order = stable_sorted(rows, by_key);
  const Rows twice = joined({in_order, in_order});
  run([&](Context& context) {
    const Dataset<Row> dataset = spread(context, in_order);
    EXPECT_EQ(dataset.find_disorder(&Row::first, describe), std::nullopt);
    EXPECT_EQ(dataset.find_disorder(&Row::first, describe, {.unique = true}),
              after_first(in_order, std::not_fn(by_key)));
    EXPECT_EQ(dataset.concat(dataset).find_disorder(&Row::first, describe), after_first(twice, falls));
    EXPECT_EQ(spread(context, rows).find_disorder(&Row::first, describe), after_first(rows, falls));
  });
}

TEST_P(Datasets, APipeGivesItsCommandsLinesInOrder) {
  Lines lines;
  Lines expected;
  for (const Row& row : rows) {
    lines.push_back(std::to_string(row.second));
    if (row.second < 0) expected.push_back(std::to_string(-row.second));
  }
  run([&](Context& context) { EXPECT_EQ(spread(context, lines).pipe("sed -n s/-//p").collect(), expected); });
}

struct ByLength {
  int partitions = 3;
  int operator()(const std::string& key) const { return static_cast<int>(key.size() % 3); }
};

TEST_P(Datasets, PartitionersKeepEqualKeysTogether) {
  std::vector<Rows> by_length(3);
  for (const Row& row : rows) by_length[row.first.size() % 3].push_back(row);
  run([&](Context& context) {
    const Dataset<Row> dataset = spread(context, rows);
    const std::vector<Rows> hashed = partitions_of(dataset.partition_by(HashPartitioner{7}));
    EXPECT_EQ(hashed.size(), 7U);
    expect_keys_together(hashed, rows);
    expect_keys_together(partitions_of(dataset.partition_by(RangePartitioner{4})), rows);
    EXPECT_EQ(partitions_of(dataset.partition_by(ByLength{})), by_length);

    EXPECT_EQ(dataset.repartition_and_sort(RangePartitioner{}).collect(), stable_sorted(rows, by_key));
    const std::vector<Rows> in_order = partitions_of(dataset.repartition_and_sort(HashPartitioner{7}));
    for (std::size_t index = 0; index < 7; ++index) EXPECT_EQ(in_order.at(index), stable_sorted(hashed[index], by_key));
  });
}

TEST_P(Datasets, RepartitionDealsTheRecordsInTurn) {
  std::vector<Rows> dealt(4);
  for (std::size_t index = 0; index < rows.size(); ++index) dealt[index % 4].push_back(rows[index]);
  run([&](Context& context) { EXPECT_EQ(partitions_of(spread(context, rows).repartition(4)), dealt); });
}

TEST_P(Datasets, ActionsGiveEveryRankTheResult) {
  const auto first = [](Rows all, std::size_t count) {
    all.resize(std::min(count, all.size()));
    return all;
  };
  const auto greater = [](const Row& left, const Row& right) { return std::max(left, right); };
  const std::optional<Row> greatest = rows.empty() ? std::nullopt : std::optional(sorted(rows).back());
  run([&](Context& context) {
    const Dataset<Row> dataset = spread(context, rows);
    EXPECT_EQ(context.range(std::ssize(rows)).collect(), iota(rows.size()));
    EXPECT_EQ(dataset.count(), rows.size());
    EXPECT_EQ(dataset.reduce(greater), greatest);
    for (const std::size_t count : {0U, 2U, 400U, 5000U}) {
      EXPECT_EQ(dataset.take(count), first(rows, count));
      EXPECT_EQ(dataset.top(count, &Row::second), first(stable_sorted(rows, by_falling_value), count));
    }
  });
}

TEST_P(Datasets, ForEachVisitsEveryRecordOnce) {
  std::mutex mutex;
  Rows visited;
  run([&](Context& context) {
    spread(context, rows).for_each([&](const Row& row) {
      const std::lock_guard lock(mutex);
      visited.push_back(row);
    });
  });
  EXPECT_EQ(sorted(visited), sorted(rows));
}

TEST_P(Datasets, LocalSharesInRankOrderAreTheDataset) {
  const auto ranks = static_cast<std::size_t>(GetParam().ranks);
  std::vector<Rows> unmoved(ranks);
  std::vector<Rows> doubled(ranks);
  std::vector<Rows> in_order(ranks);
  run([&](Context& context) {
    const Dataset<Row> dataset = spread(context, rows);
    const auto rank = static_cast<std::size_t>(context.rank());
    unmoved[rank] = dataset.to_local();
    doubled[rank] = dataset.concat(dataset).to_local();
    in_order[rank] = dataset.sort_by_key().to_local();
  });
  EXPECT_EQ(joined(unmoved), rows);
  EXPECT_EQ(joined(doubled), joined({rows, rows}));
  EXPECT_EQ(joined(in_order), stable_sorted(rows, by_key));
}

TEST_P(Datasets, SendToDeliversEachRecordToItsRankInOrder) {
  run([&](Context& context) {
    const auto rank_of = [&](std::int64_t number) { return number / 3 % context.size(); };
    Numbers own = iota(1000);
    std::erase_if(own, [&](std::int64_t number) { return rank_of(number) != context.rank(); });
    EXPECT_EQ(context.range(1000).send_to(rank_of).to_local(), own);
    const auto to_last = [&](std::int64_t) { return context.size() - 1; };
    const std::size_t held = context.rank() == context.size() - 1 ? 100 : 0;
    EXPECT_EQ(context.range(100).send_to(to_last).cache().sample(1, 1).zip_with_index().to_local().size(), held);
    EXPECT_EQ(context.range(10).send_to([](std::int64_t) { return 0; }).to_local().size(),
              context.rank() == 0 ? 10 : 0);
    EXPECT_THAT(error_of([&] { std::ignore = context.range(1).send_to([](std::int64_t) { return -1; }).count(); }),
                testing::HasSubstr("send_to was given the rank -1"));
  });
}

TEST_P(Datasets, AMapOrAFilterBeforeASortCostsNoCopy) {
  run([&](Context& context) {
    const Numbers sorted = context.range(9000)
                               .filter([](std::int64_t number) { return number % 3 == 0; })
                               .map([](std::int64_t number) { return 2999 - number / 3; })
                               .sort_by(std::identity{})
                               .to_local();
    EXPECT_TRUE(std::ranges::is_sorted(sorted));
    EXPECT_NEAR(static_cast<double>(sorted.size()), 3000.0 / context.size(), 1500.0 / context.size());
    EXPECT_EQ(context.metrics().shuffle_records_written, 3000);
    EXPECT_EQ(context.metrics().records_in, 9000);
  });
}

TEST(ToLocal, SharesAreEvenAfterASortOfFewRecords) {
  for (const int ranks : {2, 5}) {
    run_ranks(ranks, {}, [&](Context& context) {
      for (const std::size_t each : {1U, 4U, 100U}) {
        const std::size_t held =
            spread(context, iota(each * static_cast<std::size_t>(ranks))).sort_by(std::identity{}).to_local().size();
        EXPECT_GE(held, each - each / 4) << each << " each on " << ranks;
        EXPECT_LE(held, each + each / 4) << each << " each on " << ranks;
      }
    });
  }
}

TEST(ToLocal, EqualKeysAreNeverSplitBetweenRanks) {
  constexpr std::int64_t kRecords = 6000;
  for (const int ranks : {2, 5}) {
    run_ranks(ranks, {}, [&](Context& context) {
      for (const std::int64_t keys : {1, 3, 20, 300}) {
        const auto key_of = [keys](std::int64_t number) { return number % keys; };
        std::map<std::int64_t, std::int64_t> held;
        for (const std::int64_t number : context.range(kRecords).sort_by(key_of).to_local()) ++held[key_of(number)];
        EXPECT_THAT(held, testing::Each(testing::Pair(testing::_, kRecords / keys)));
        EXPECT_LE(std::ssize(held), 2 * keys / ranks + 1);
      }
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, Datasets, shapes(), shape_name);

}  // namespace
}  // namespace faro::test
