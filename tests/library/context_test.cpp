// What a context keeps between actions, and how its actions fail.
#include <gmock/gmock.h>
#include <malloc.h>

#include <atomic>
#include <barrier>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>

#include "library/model.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

using Integers = Dataset<std::int64_t>;
using Counter = std::pair<std::int64_t, std::int64_t>;

/// A job whose every record passes through `visit`.
std::uint64_t visit_all(const Integers& numbers, const std::function<void(std::int64_t)>& visit) {
  const auto pass = [&](std::int64_t number) {
    visit(number);
    return number;
  };
  return numbers.map(pass).distinct().count();
}

std::size_t used_heap_bytes() {
#if __GLIBC_PREREQ(2, 33)
  return mallinfo2().uordblks;
#else
  return static_cast<std::size_t>(mallinfo().uordblks);
#endif
}

void expect_usable(const Context& context) { EXPECT_EQ(context.range(100).distinct().count(), 100U); }

TEST(Shuffles, AreReusedUntilTheLastHandleGoes) {
  const TemporaryDirectory scratch;
  std::atomic<int> calls = 0;
  run_ranks(1, Settings{}.set("scratch", scratch.path()).set("shuffle.store.memory=0"), [&](Context& context) {
    std::optional<Integers> first = context.range(500).filter([&](std::int64_t) { return ++calls != 0; }).distinct();
    EXPECT_EQ(first->count(), 500U);
    std::optional<Integers> second = first->concat(*first);
    first.reset();
    EXPECT_EQ(second->count(), 1000U);
    EXPECT_EQ(calls, 500);
    EXPECT_FALSE(scratch.files().empty());
    second.reset();
    EXPECT_THAT(scratch.files(), IsEmpty());
  });
}

TEST(Loops, AThousandIterationsHoldSteady) {
  struct Usage {
    std::size_t files = 0;
    std::size_t heap_bytes = 0;
    std::uint64_t tasks = 0;
  };
  const TemporaryDirectory scratch;
  std::map<int, Usage> usage;
  std::barrier both(2);
  run_ranks(
      2, Settings{}.set("scratch", scratch.path()).set("threads", "1").set("shuffle.store.memory=0"),
      [&](Context& context) {
        const auto ones = context.range(20).map([](std::int64_t key) { return Counter(key, 1); }).cache();
        Dataset<Counter> counters = ones;
        for (int iteration = 1; iteration <= 1000; ++iteration) {
          const std::uint64_t tasks_before = context.metrics().tasks;
          counters = counters.join(ones).map_values([](const Counter& sides) { return sides.first + sides.second; });
          EXPECT_EQ(counters.count(), 20U);
          if (iteration != 100 && iteration != 1000) continue;
          both.arrive_and_wait();
          if (context.rank() == 0) {
            usage[iteration] = {scratch.files().size(), used_heap_bytes(), context.metrics().tasks - tasks_before};
          }
          both.arrive_and_wait();
        }
        EXPECT_EQ(counters.values().collect(), std::vector<std::int64_t>(20, 1001));
      });
  EXPECT_EQ(usage[1000].files, usage[100].files);
  EXPECT_EQ(usage[1000].tasks, usage[100].tasks);
  EXPECT_LE(usage[1000].heap_bytes, usage[100].heap_bytes + 64 * 1024);
}

TEST(Loops, ATimeStepThatSortsLocalRecordsLeavesNothingBehind) {
  const TemporaryDirectory scratch;
  std::map<int, std::size_t> heap_bytes;
  run_ranks(1, Settings{}.set("scratch", scratch.path()), [&](Context& context) {
    std::vector<std::int64_t> cells = {3, 1, 2};
    for (int step = 1; step <= 1000; ++step) {
      cells = context.from_local(std::move(cells)).sort_by(std::identity{}).to_local();
      if (step == 100 || step == 1000) heap_bytes[step] = used_heap_bytes();
    }
    EXPECT_EQ(cells, (std::vector<std::int64_t>{1, 2, 3}));
    EXPECT_THAT(scratch.files(), IsEmpty());
  });
  EXPECT_LE(heap_bytes[1000], heap_bytes[100] + 64 * 1024);
}

TEST(Errors, ACallersExceptionReachesEveryRankWithItsStageAndHost) {
  std::atomic<int> throws = 0;
  run_ranks(3, {}, [&](Context& context) {
    const auto refuse = [&](std::int64_t number) {
      if (number == 777 && ++throws != 0) throw std::out_of_range("bad cell");
    };
    EXPECT_THAT([&] { visit_all(context.range(1000), refuse); },
                ThrowsMessage<Error>(AllOf(HasSubstr("bad cell"), HasSubstr("stage 0, map"), HasSubstr(" on "))));
    EXPECT_THROW(visit_all(context.range(10), [](std::int64_t) { throw 5; }), Error);
    expect_usable(context);
  });
  EXPECT_EQ(throws, 1);
}

TEST(Errors, RanksWithDifferentGraphsOrActionsAreTold) {
  run_ranks(3, {}, [](Context& context) {
    const auto told = ThrowsMessage<Error>(HasSubstr("the ranks do not run the same job"));
    const bool strays = context.rank() == 1;
    const Integers numbers = context.range(10);
    EXPECT_THAT([&] { return context.range(strays ? 11 : 10).count(); }, told);
    EXPECT_THAT([&] { return (strays ? numbers.distinct() : numbers).count(); }, told);
    EXPECT_THAT([&] { return numbers.distinct(strays ? 2 : 3).count(); }, told);
    const Dataset<std::string> lines = numbers.map([](std::int64_t) { return std::string(); });
    EXPECT_THAT([&] { lines.write_lines(strays ? "/dev/zero" : "/dev/null"); }, told);
    EXPECT_THAT([&] { lines.write_lines("/dev/null", {.terminator = strays ? '\0' : '\n'}); }, told);
    EXPECT_THAT([&] { return strays ? numbers.collect().size() : numbers.count(); }, told);
    expect_usable(context);
  });
}

TEST(Errors, RanksWithDifferentSettingsAreTold) {
  const std::map<std::string, std::string> strays = {
      {"shuffle.partitions", "3"},  {"input.split_size", "4K"}, {"shuffle.partition_size", "1M"},
      {"join.broadcast_size", "0"}, {"lineage.depth", "0"},     {"checkpoint.version", "2"},
      {"dry_run", "true"}};
  for (const auto& [name, value] : strays) {
    const Settings stray = Settings{}.set(name, value);
    const auto job = [](Context&) { ADD_FAILURE() << "the job ran"; };
    EXPECT_THAT(try_ranks({{}, {}, stray}, job), Each(HasSubstr("ranks 0 and 2 differ in the setting " + name)));
    EXPECT_THAT(try_ranks({stray, {}}, job), Each(HasSubstr("ranks 0 and 1 differ in the setting " + name)));
  }
}

TEST(Ranks, MayDifferInTheirMeans) {
  const TemporaryDirectory scratch;
  const Settings larger =
      Settings{}.set("memory=1G").set("threads=3").set("log.level=error").set("scratch", scratch.path());
  const Settings spelled_out = Settings{}.set("shuffle.partitions=7").set("shuffle.partitions=auto");
  const auto job = [](Context& context) {
    std::vector<std::int64_t> descending(99'999);
    std::iota(descending.rbegin(), descending.rend(), 0);
    const Integers numbers = context.range(99'999);
    EXPECT_EQ(numbers.sort_by(std::negate<std::int64_t>{}).collect(), descending);
    const auto ones = numbers.map([](std::int64_t number) { return Counter(number % 1000, 1); });
    EXPECT_EQ(ones.join(ones.reduce_by_key(std::plus<>{})).count(), 99'999U);
  };
  EXPECT_THAT(try_ranks({larger, spelled_out, {}}, job), Each(IsEmpty()));
  EXPECT_THAT(try_ranks({{}, larger}, job), Each(IsEmpty()));
}

TEST(Errors, ARankThatLeavesEarlyFailsTheOthersActions) {
  for (const int leaver : {0, 2}) {
    run_ranks(3, {}, [&](Context& context) {
      if (context.rank() == leaver) return;
      EXPECT_THAT([&] { return context.range(10).count(); }, ThrowsMessage<Error>(HasSubstr("the end of the program")));
    });
  }
}

struct OutOfRange {
  int partitions = 2;
  int operator()(std::int64_t) const { return 2; }
};

TEST(Errors, MisuseIsNamed) {
  std::optional<Integers> orphan;
  run_ranks(1, {}, [&](Context& context) {
    const Integers numbers = orphan.emplace(context.range(10));
    const Context other(Settings{}.set("memory", "64M"));
    expect_usable(other);
    EXPECT_THAT([&] { return numbers.concat(other.range(1)); }, ThrowsMessage<Error>(HasSubstr("one Context")));
    EXPECT_THAT([&] { return context.range(-1); }, ThrowsMessage<Error>(HasSubstr("a range")));
    EXPECT_THAT([&] { return numbers.sample(1.5, 0); }, ThrowsMessage<Error>(HasSubstr("fraction")));
    EXPECT_THAT([&] { return numbers.repartition(0); }, ThrowsMessage<Error>(HasSubstr("at least one")));
    EXPECT_THAT([&] { return numbers.zip_with_index().partition_by(OutOfRange{}).count(); },
                ThrowsMessage<Error>(HasSubstr("the partitioner gave 2")));
    EXPECT_THAT([&] { visit_all(numbers, [&](std::int64_t) { expect_usable(context); }); },
                ThrowsMessage<Error>(HasSubstr("while another action")));
  });
  EXPECT_THAT([&] { return orphan->count(); }, ThrowsMessage<Error>(HasSubstr("has been destroyed")));
}

TEST(Errors, AGroupEndsWhereItsValuesDo) {
  run_ranks(1, {}, [](Context& context) {
    const auto groups =
        context.range(6).map([](std::int64_t number) { return Counter(number / 3, number); }).group_by_key(1);
    const auto sum = [](std::int64_t, auto& values) { return std::accumulate(values.begin(), values.end(), 0L); };
    EXPECT_THAT(groups.map_groups(sum).collect(), testing::UnorderedElementsAre(3, 12));

    const auto read_past = [&](std::int64_t key, auto& values) {
      sum(key, values);
      return *values.begin();
    };
    const auto step_past = [&](std::int64_t key, auto& values) {
      sum(key, values);
      return ++values.begin() == values.end();
    };
    const auto told = ThrowsMessage<Error>(HasSubstr("past the last of its Values"));
    EXPECT_THAT([&] { return groups.map_groups(read_past).count(); }, told);
    EXPECT_THAT([&] { return groups.map_groups(step_past).count(); }, told);
  });
}

TEST(Loops, AChainOfStepsIsBoundedUnlessItIsStored) {
  run_ranks(1, {}, [](Context& context) {
    Integers numbers = context.range(1);
    const auto lengthen = [&] {
      for (int step = 0; step < 3990; ++step) numbers = numbers.map([](std::int64_t number) { return number + 1; });
    };
    for (const std::int64_t total : {3990, 7980}) {
      lengthen();
      numbers = numbers.cache();
      EXPECT_THAT(numbers.collect(), testing::ElementsAre(total));
    }
    lengthen();
    EXPECT_THAT(lengthen, ThrowsMessage<Error>(HasSubstr("more than 4000 steps")));
  });
}

TEST(Paths, ComeFromAnyKindOfName) {
  const TemporaryDirectory directory;
  const std::string path = directory.write("in", "a\nb\n");
  run_ranks(1, {}, [&](Context& context) {
    EXPECT_EQ(context.read_lines(std::filesystem::path(path)).count(), 2U);
    EXPECT_EQ(context.read_lines(std::string_view(path)).count(), 2U);
    EXPECT_EQ(context.read_lines({path, path}).count(), 4U);
  });
}

TEST(Cancel, EndsAnEndlessActionOnEveryRank) {
  run_ranks(3, {}, [](Context& context) {
    context.cancel();
    expect_usable(context);
    std::atomic<bool> asked = context.rank() != 1;
    const auto cancel_once = [&](std::int64_t) {
      if (!asked.exchange(true)) context.cancel();
    };
    EXPECT_THAT([&] { context.range(std::int64_t{1} << 40).for_each(cancel_once); },
                ThrowsMessage<Error>(HasSubstr("rank 1 cancelled the job")));
    expect_usable(context);
  });
}

TEST(ProgressCallback, CountsEachStagesTasksOnRankZero) {
  run_ranks(2, {}, [](Context& context) {
    std::vector<std::string> heard;
    context.on_progress([&](const Progress& progress) {
      heard.push_back(std::string(progress.stage) + ' ' + std::to_string(progress.finished_tasks) + '/' +
                      std::to_string(progress.total_tasks));
    });
    EXPECT_EQ(context.range(2).distinct(3).count(), 2U);
    const std::vector<std::string> all = {"map 1/2", "map 2/2", "count 1/3", "count 2/3", "count 3/3"};
    EXPECT_EQ(heard, context.rank() == 0 ? all : std::vector<std::string>());
    EXPECT_EQ(context.metrics().tasks, 5U);
  });
}

}  // namespace
}  // namespace faro::test
