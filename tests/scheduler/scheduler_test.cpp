#include <gmock/gmock.h>

#include <latch>
#include <numeric>
#include <thread>

#include "net/local_transport.hpp"
#include "scheduler/runtime.hpp"
#include "scheduler/task_queue.hpp"
#include "support/errors.hpp"
#include "support/temporary_directory.hpp"

namespace faro::detail {
namespace {

using test::error_of;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

RankFacts rank_on(const char* host, std::vector<int> processors, std::uint64_t memory_setting = 0) {
  return {host,
          std::move(processors),
          {16 * kGiB, "RAM"},
          memory_setting,
          0,
          20 * kMiB,
          {{"/tmp", Medium::kLocalDisk, 100 * kGiB}}};
}

TEST(Cluster, RanksShareTheirHostsCoresAndMemory) {
  const Cluster cluster = Cluster::divide({rank_on("a", {0, 1, 2, 3, 4, 5}), rank_on("b", {0, 1, 2}),
                                           rank_on("a", {0, 1, 2, 3, 4, 5}), rank_on("c", {0}), rank_on("c", {0})});
  const auto budget = [](int threads, std::uint64_t cap_bytes) {
    return AllOf(Field(&RankBudget::threads, threads), Field(&RankBudget::cap_bytes, cap_bytes));
  };
  EXPECT_THAT(cluster.ranks, ElementsAre(budget(3, 4 * kGiB), budget(3, 8 * kGiB), budget(3, 4 * kGiB),
                                         budget(1, 4 * kGiB), budget(1, 4 * kGiB)));
  EXPECT_EQ(cluster.memory_bytes, 48 * kGiB);
}

TEST(Cluster, ASmallCapIsRaisedAndThreadsShrinkToFitIt) {
  RankFacts facts = rank_on("a", {0}, kMiB);
  facts.threads_setting = 64;
  const Cluster cluster = Cluster::divide({facts});
  EXPECT_EQ(cluster.cap_bytes(), 64 * kMiB);
  EXPECT_EQ(cluster.longest_record_bytes(), 8 * kMiB);
  EXPECT_LT(cluster.pool_bytes() + facts.resident_bytes, 64 * kMiB);
  EXPECT_LT(cluster.total_threads(), 8);

  facts.resident_bytes = 60 * kMiB;
  EXPECT_THAT(error_of([&] { std::ignore = Cluster::divide({facts}); }), HasSubstr("try --memory"));
}

TEST(Sizing, TasksFitAShareAndKeepEveryThreadBusy) {
  const Config config = Config::from({});
  for (const std::uint64_t cap_bytes : {64 * kMiB, 4 * kGiB}) {
    const Cluster cluster = Cluster::divide({3, rank_on("a", {0, 1, 2, 3, 4, 5}, cap_bytes)});
    const Sizing sizing(config, cluster);
    for (const std::uint64_t bytes : {100 * kMiB, 2 * kGiB}) {
      EXPECT_LT(sizing.split_bytes(bytes), cluster.share_bytes());
      EXPECT_GE(divide_up(bytes, sizing.split_bytes(bytes)), cluster.total_threads());
      const int partitions = sizing.partition_count(bytes, 7);
      EXPECT_LT(bytes / static_cast<std::uint64_t>(partitions), cluster.share_bytes());
      EXPECT_GE(partitions, cluster.total_threads());
      EXPECT_EQ(partitions % 7, 0);
    }
    EXPECT_GT(sizing.split_bytes(0), 0);
    EXPECT_GT(sizing.partition_count(0, 1), 0);
    EXPECT_LE(sizing.partition_count(1UL << 50, 1), kMaxPartitions);
    EXPECT_EQ(sizing.shuffle_codec(kMiB), Codec::kNone);
    EXPECT_EQ(sizing.shuffle_codec(80 * kGiB), Codec::kZstd);
  }
}

TEST(Sizing, SettingsOverrideIt) {
  const Config config = Config::from(Settings{}
                                         .set("input.split_size=4K")
                                         .set("shuffle.partitions=3")
                                         .set("shuffle.compress=zstd")
                                         .set("shuffle.spill.compress=none"));
  const Cluster cluster = Cluster::divide({rank_on("a", {0, 1})});
  const Sizing sizing(config, cluster);
  EXPECT_EQ(sizing.split_bytes(kGiB), 4 * kKiB);
  EXPECT_EQ(sizing.partition_count(kGiB, 2), 3);
  EXPECT_EQ(sizing.shuffle_codec(1), Codec::kZstd);
  EXPECT_EQ(sizing.spill_codec(1), Codec::kNone);
}

TEST(Sizing, SmallPartitionsGetFewerProbesUnlessTheNumberIsSet) {
  const Cluster cluster = Cluster::divide({rank_on("a", {0, 1}, kGiB)});
  const Config usual = Config::from({});
  const Sizing sizing(usual, cluster);
  EXPECT_EQ(sizing.probe_limits(16000 * kMiB, 1000, 1).samples, 100'000);
  EXPECT_EQ(sizing.probe_limits(4000 * kMiB, 1000, 1).samples, 64'000);
  EXPECT_EQ(sizing.probe_limits(kMiB, 1000, 0.5).samples, 10'000);
  EXPECT_EQ(sizing.probe_limits(kMiB, 2, 1).samples, 2000) << "a few partitions are each a rank's share";
  EXPECT_EQ(sizing.sample_limits(1000, 1).samples, 100'000);
  const Config set = Config::from(Settings{}.set("shuffle.samples_per_partition=150"));
  EXPECT_EQ(Sizing(set, cluster).probe_limits(kMiB, 1000, 1).samples, 150'000);
}

TEST(Sizing, OnlyFilesOfSmallBlocksAreMerged) {
  const Config config = Config::from({});
  const Cluster cluster = Cluster::divide({2, rank_on("a", {0, 1}, 256 * kMiB)});
  const Sizing sizing(config, cluster);
  EXPECT_EQ(sizing.merged_read_bytes(kGiB, 1000, 1000), 8 * kKiB);
  EXPECT_EQ(sizing.merged_read_bytes(100 * kGiB, 1000, 1000), kMiB) << "past the page cache";
  EXPECT_EQ(sizing.merged_read_bytes(kGiB, 100, 1000), 0) << "large blocks";
  EXPECT_EQ(sizing.merged_read_bytes(100 * kMiB, 1000, 1000), 0) << "all in memory";
}

TEST(TaskQueue, ARankTakesItsOwnThenStealsButNeverWhatIsPinned) {
  const std::vector<Placement> places = {{1, true}, {1, false}, {}, {0, false}, {0, true}};
  const Stage stage{.tasks = 5, .place = [&](int task) { return places.at(static_cast<std::size_t>(task)); }};
  TaskQueue queue(stage, 2);
  for (int task = 0; task < stage.tasks; ++task) queue.add(task);
  std::vector<int> taken;
  while (const std::optional<int> task = queue.take(0)) taken.push_back(*task);
  EXPECT_THAT(taken, ElementsAre(2, 3, 4, 1));
  EXPECT_EQ(queue.take(1), 0);
  EXPECT_EQ(queue.size(), 0);
}

void run_stage(Runtime& runtime, int tasks, const std::function<void(TaskContext&)>& body) {
  const auto run = [&](TaskContext& task) {
    body(task);
    return TaskOutput{};
  };
  runtime.run_action("test", 0, [&] { runtime.run_stage({"work", tasks, run}); });
}

void wait_for_cancellation(const TaskContext& task) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) task.throw_if_cancelled();
}

/// The parameter is the number of ranks. Each has two task threads.
class Stages : public testing::TestWithParam<int> {
 protected:
  static void on_each_rank(const std::function<void(Runtime&)>& body) {
    const test::TemporaryDirectory scratch;
    const Config config = Config::from(Settings{}.set("memory=64M").set("threads=2").set("scratch", scratch.path()));
    std::vector<std::jthread> threads;
    for (std::unique_ptr<Transport>& transport : make_local_transports(GetParam())) {
      threads.emplace_back([&, transport = std::move(transport)]() mutable {
        Runtime runtime(config, {std::move(transport), posix_file_system()});
        EXPECT_EQ(error_of([&] { body(runtime); }), "no error");
      });
    }
  }

  static void expect_usable(Runtime& runtime) {
    const std::uint64_t before = runtime.totals().tasks;
    run_stage(runtime, 20, [](TaskContext&) {});
    EXPECT_GE(runtime.totals().tasks, before + 20);
  }

  const int all_threads = 2 * GetParam();
  const int last_rank = GetParam() - 1;
};

INSTANTIATE_TEST_SUITE_P(Ranks, Stages, testing::Values(1, 2, 5), testing::PrintToStringParamName());

TEST_P(Stages, EveryTaskRunsOnceWhereItIsPinned) {
  on_each_rank([](Runtime& runtime) {
    std::string ran_on(100, '?');
    const Stage stage{.tasks = 100,
                      .run =
                          [&](TaskContext& task) {
                            return TaskOutput{{}, std::to_string(runtime.rank() + task.id.attempt)};
                          },
                      .place =
                          [&](int task) {
                            return Placement{task % runtime.size(), true};
                          },
                      .on_report =
                          [&](TaskReport& report) {
                            ran_on.at(static_cast<std::size_t>(report.id.partition)) = report.output.result.at(0);
                          }};
    runtime.run_action("test", 0, [&] { ran_on = runtime.run_stage(stage, [&] { return ran_on; }); });
    for (int task = 0; const char rank : ran_on) EXPECT_EQ(rank - '0', task++ % runtime.size());
    EXPECT_EQ(runtime.totals().tasks, 100);
  });
}

TEST_P(Stages, AllThreadsOfAllRanksWorkAtOnce) {
  std::latch together(all_threads);
  on_each_rank([&](Runtime& runtime) {
    run_stage(runtime, all_threads, [&](TaskContext&) { together.arrive_and_wait(); });
    run_stage(runtime, 0, nullptr);
    EXPECT_EQ(runtime.totals().tasks, all_threads);
  });
}

TEST_P(Stages, AFollowerRunsOnTheDriverInOrderBehindTheMainTasks) {
  std::array<std::atomic<bool>, 50> finished{};
  std::vector<int> followed;
  on_each_rank([&](Runtime& runtime) {
    const auto lead = [&](TaskContext& task) {
      finished.at(static_cast<std::size_t>(task.id.partition)) = true;
      return TaskOutput{};
    };
    const auto follow = [&](TaskContext& task) {
      EXPECT_TRUE(runtime.is_driver() && finished.at(static_cast<std::size_t>(task.id.partition)));
      followed.push_back(task.id.partition);
      return TaskOutput{};
    };
    const Stage follower{"follow", 50, follow};
    runtime.run_action("test", 0, [&] { runtime.run_stage({"lead", 50, lead}, nullptr, &follower); });
  });
  std::vector<int> expected(50);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(followed, expected);
}

TEST_P(Stages, AFailedTaskCancelsTheRestAndIsReportedEverywhere) {
  std::atomic<int> started = 0;
  on_each_rank([&](Runtime& runtime) {
    const auto fail_one = [&](TaskContext& task) {
      ++started;
      if (task.id.partition == all_threads - 1) throw std::logic_error("bad luck");
      wait_for_cancellation(task);
    };
    const std::string rank = last_rank == 0 ? "" : fmt::format("; rank {} on {}", last_rank, host_name());
    EXPECT_EQ(error_of([&] { run_stage(runtime, 1000, fail_one); }),
              fmt::format("bad luck (stage 0, work; task {}{})", all_threads - 1, rank));
    expect_usable(runtime);
  });
  EXPECT_LE(started, 2 * all_threads);
}

TEST_P(Stages, ACancellationThatComesTooLateSparesTheNextAction) {
  on_each_rank([&](Runtime& runtime) {
    for (int round = 0; round < 50; ++round) {
      EXPECT_THAT(error_of([&] { run_stage(runtime, all_threads, [](TaskContext&) { throw Error("all fail"); }); }),
                  testing::StartsWith("all fail"));
      expect_usable(runtime);
    }
  });
}

TEST_P(Stages, AnyRankCanAbort) {
  on_each_rank([&](Runtime& runtime) {
    runtime.coordinator().request_abort("too early");
    const auto abort = [&](TaskContext& task) {
      if (runtime.rank() == last_rank) runtime.coordinator().request_abort("enough");
      wait_for_cancellation(task);
    };
    EXPECT_EQ(error_of([&] { run_stage(runtime, 100, abort); }), "enough");
    expect_usable(runtime);
  });
}

TEST_P(Stages, AFailureBetweenStepsReachesEveryRank) {
  on_each_rank([&](Runtime& runtime) {
    for (const int failing : {0, last_rank}) {
      const auto body = [&] {
        if (runtime.rank() == failing) throw Error("only here");
        runtime.decide("something", [] { return ""; });
      };
      EXPECT_THAT(error_of([&] { runtime.run_action("test", 0, body); }), testing::StartsWith("only here"));
    }
    const auto bad_plan = [&] { runtime.decide("a plan", []() -> std::string { throw Error("no plan"); }); };
    EXPECT_EQ(error_of([&] { runtime.run_action("test", 0, bad_plan); }), "no plan");
    expect_usable(runtime);
  });
}

TEST_P(Stages, RanksWithDifferentGraphsGetAnError) {
  on_each_rank([&](Runtime& runtime) {
    EXPECT_THAT(error_of([&] { runtime.run_action("test", runtime.rank() == 1 ? 1 : 0, [] {}); }),
                HasSubstr(last_rank == 0 ? "no error" : "do not run the same job"));
    expect_usable(runtime);
  });
}

TEST_P(Stages, RanksLeaveWithTheHighestStatus) {
  on_each_rank([&](Runtime& runtime) {
    EXPECT_EQ(runtime.coordinator().leave(runtime.rank(), std::nullopt, std::chrono::seconds(100)), last_rank);
  });
}

TEST_P(Stages, ARankThatLeavesWithAFailureEndsTheOthersActions) {
  on_each_rank([&](Runtime& runtime) {
    const std::string failure = runtime.rank() == last_rank ? "gave up" : error_of([&] { expect_usable(runtime); });
    EXPECT_EQ(failure, "gave up");
    EXPECT_EQ(error_of([&] {
                std::ignore = runtime.coordinator().leave(0, Failure{kUserCode, failure}, std::chrono::seconds(100));
              }),
              "gave up");
  });
}

}  // namespace
}  // namespace faro::detail
