// A test named for a number stands for the fault that Spark had under it, as in SPARK-4085. docs/development.md lists
// them.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <numeric>

#include "base/errors.hpp"
#include "faro/faro.hpp"
#include "faults/faulty_job.hpp"
#include "support/hooked_file_system.hpp"

namespace faro::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using Mode = detail::FileSystem::Mode;
using Numbers = Dataset<std::int64_t>;

std::vector<std::int64_t> numbers_below(std::size_t count) {
  std::vector<std::int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

class Recovery : public testing::Test {
 protected:
  /// Runs the usual job. `damage` strikes the first file whose name ends in `name` as it is first opened to be read.
  Metrics run_with_damage(const std::string& name, const std::function<void(const std::string&)>& damage) {
    std::once_flag once;
    HookedFileSystem files([&](const std::string& path, Mode mode) {
      if (mode == Mode::kRead && path.ends_with(name)) std::call_once(once, damage, path);
    });
    return run_right({.files = &files});
  }

  Metrics run_right(const Rig& rig) {
    Metrics metrics;
    const auto work = [&](const Context& context) {
      job.count_and_sort(context, "out");
      if (context.rank() == 0) metrics = context.metrics();
    };
    EXPECT_EQ(job.run(rig, work), "no error");
    EXPECT_EQ(job.directory.read("out"), job.expected());
    EXPECT_EQ(metrics.records_in, 120);
    EXPECT_THAT(job.scratch_files(), IsEmpty());
    return metrics;
  }

  /// Collective, between actions.
  void wipe_scratch(const Context& context) const {
    if (context.rank() != 0) return;
    for (const std::string& path : job.scratch_files()) {
      // A rank that has the file open could still read it.
      fs::resize_file(path, 0);
      fs::remove(path);
    }
  }

  const FaultyJob job;
};

TEST_F(Recovery, DamageThatIsMergedCostsEveryMapTaskOfTheFile) {
  std::once_flag once;
  HookedFileSystem files([&](const std::string& path, Mode mode) {
    if (mode == Mode::kRead && path.ends_with("shuffle_1_5_0.data")) std::call_once(once, flip_bit, path);
  });
  const Settings tiny_blocks = Settings{}
                                   .set("memory=256M")
                                   .set("input.split_size=16")
                                   .set("shuffle.partitions=48")
                                   .set("shuffle.store.read_size=auto");
  EXPECT_GT(run_right({.ranks = 1, .settings = tiny_blocks, .files = &files}).recomputed_map_tasks, 1);
}

TEST_F(Recovery, Spark4085ADeletedFileCostsItsMapTask) {
  for (const char* name : {"shuffle_1_1_0.data", "spool_3_0_0.data"}) {
    EXPECT_EQ(run_with_damage(name, [](const std::string& path) { fs::remove(path); }).recomputed_map_tasks, 1) << name;
  }
}

TEST_F(Recovery, Spark36206AFlippedBitOnDiskCostsItsMapTask) {
  EXPECT_EQ(run_with_damage("shuffle_1_1_0.data", flip_bit).recomputed_map_tasks, 1);
}

TEST_F(Recovery, Spark4105AFlippedBitInTransitIsFetchedAgain) {
  std::atomic<int> chunks = 0;
  const auto flip = [&](std::span<char> bytes) {
    if (chunks++ == 0) bytes.back() ^= 1;
    return bytes.size();
  };
  EXPECT_EQ(run_right({.transport = {.after_chunk = flip}}).recomputed_map_tasks, 0);
  EXPECT_GT(chunks, 1);
}

TEST_F(Recovery, Spark24160NoBytesForABlockThatHasSomeAreAFetchFailure) {
  const auto empty = [](std::span<char>) { return std::size_t{0}; };
  const std::string error = job.run({.transport = {.after_chunk = empty}}, [](const Context& context) {
    std::ignore = context.from_local(numbers_below(10)).repartition(2).count();
  });
  EXPECT_THAT(error, AllOf(HasSubstr("cannot fetch"), HasSubstr("it has been lost 4 times")));
}

TEST_F(Recovery, Spark23207RepartitioningTwiceThroughALossGivesEachRowOnce) {
  // The order in which a table gives its keys would depend on spills, and repartition deals by that order.
  const Rig rig{.ranks = 3, .settings = Settings{}.set("lineage.depth=8").set("input.split_size=4K")};
  const auto work = [&](const Context& context) {
    const Numbers dealt = context.range(1000).distinct().repartition(4).repartition(30);
    std::atomic<bool> struck = context.rank() != 0;
    const auto strike = [&](std::int64_t number) {
      if (!struck.exchange(true)) {
        for (const std::string& path : job.scratch_files("_0_0.data")) fs::resize_file(path, 0);
      }
      return number;
    };
    std::vector<std::int64_t> rows = dealt.map(strike).to_local();
    rows = context.from_local(rows).collect();
    std::sort(rows.begin(), rows.end());
    EXPECT_EQ(rows, numbers_below(1000));
    EXPECT_GT(context.metrics().recomputed_map_tasks, 0);
  };
  EXPECT_EQ(job.run(rig, work), "no error");
}

TEST_F(Recovery, Spark21782FewRowsFromManyInputsAreSpreadEvenly) {
  const auto work = [](const Context& context) {
    const auto size_of = [](Values<std::int64_t>& rows, Emit<std::int64_t>& emit) {
      emit(std::ranges::distance(rows));
    };
    EXPECT_THAT(context.range(100).repartition(4).map_partitions<std::int64_t>(size_of).collect(), testing::Each(25));
  };
  EXPECT_EQ(job.run({.settings = Settings{}.set("input.split_size=48")}, work), "no error");
}

TEST_F(Recovery, Spark4879OfTwoAttemptsAtAPartOneIsCommitted) {
  std::atomic<int> closes = 0;
  HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
    if (operation == "close" && path.find("/part-1-") != std::string::npos && closes++ == 0) {
      files.stop_removing();
      throw detail::IoError(operation, path, EIO);
    }
  });
  EXPECT_EQ(job.count_and_sort({.files = &files}, "out/"), "no error");
  EXPECT_EQ(closes, 2);
  EXPECT_EQ(job.directory.read("out"), job.expected());
}

TEST_F(Recovery, Spark25081AnAllocationThatFailsInASpillIsACleanError) {
  HookedFileSystem files(nullptr, [](std::string_view operation, const std::string&) {
    if (operation == "write") throw std::bad_alloc();
  });
  const Rig rig{.settings = Settings{}.set("shuffle.spill.force_records=5"), .files = &files};
  EXPECT_THAT(job.count_and_sort(rig, "out"), HasSubstr("no more memory"));
  EXPECT_THAT(job.directory.files(), testing::ElementsAre("in"));
}

TEST_F(Recovery, AWipedDiskIsMadeGoodThroughEveryStageInALaterAction) {
  const auto work = [&](const Context& context) {
    const Numbers sorted = context.range(300).shuffle(1).cache().sort_by(std::identity{});
    EXPECT_EQ(sorted.count(), 300);
    wipe_scratch(context);
    EXPECT_EQ(sorted.collect(), numbers_below(300));
    EXPECT_EQ(context.metrics().records_in, 300);
    EXPECT_GT(context.metrics().recomputed_map_tasks, 6);
  };
  EXPECT_EQ(job.run({}, work), "no error");
}

TEST_F(Recovery, LineageHasALimitThatIsNamed) {
  const auto work = [&](const Context& context) {
    const Numbers twice = context.range(300).shuffle(1).repartition(2);
    EXPECT_EQ(twice.count(), 300);
    wipe_scratch(context);
    std::ignore = twice.count();
  };
  EXPECT_THAT(job.run({.settings = Settings{}.set("lineage.depth=1")}, work), HasSubstr("lineage.depth"));
}

TEST_F(Recovery, AFunctionThatGivesOtherRecordsTheSecondTimeIsCaught) {
  std::atomic<std::int64_t> calls = 0;
  const auto work = [&](const Context& context) {
    const Numbers fickle = context.range(300).filter([&](std::int64_t) { return ++calls < 400; }).repartition(2);
    EXPECT_EQ(fickle.count(), 300);
    wipe_scratch(context);
    std::ignore = fickle.count();
  };
  EXPECT_THAT(job.run({}, work), HasSubstr("gave other records when it ran again"));
}

TEST_F(Recovery, ATransientErrorIsTriedAgainOnAnotherRankAndNoOtherExceptionIs) {
  for (const int failures : {3, 4}) {
    std::vector<int> ranks;
    const auto work = [&](const Context& context) {
      const auto flaky = [&](std::int64_t number) {
        if (number != 7) return number;
        ranks.push_back(context.rank());
        return std::ssize(ranks) > failures ? number : throw TransientError("not now");
      };
      const std::vector<std::int64_t> rows = context.range(20).map(flaky).collect();
      EXPECT_EQ(rows, numbers_below(20));
    };
    EXPECT_THAT(job.run({}, work), HasSubstr(failures == 3 ? "no error" : "not now; tried 4 times"));
    EXPECT_EQ(ranks.size(), 4);
    EXPECT_EQ(std::adjacent_find(ranks.begin(), ranks.end()), ranks.end());
  }
  std::atomic<int> calls = 0;
  const auto work = [&](const Context& context) {
    context.range(1).for_each([&](std::int64_t) { throw Error(std::to_string(++calls)); });
  };
  EXPECT_THAT(job.run({}, work), testing::StartsWith("1 (stage"));
}

TEST_F(Recovery, WhatHasGoneToAStreamIsNeverWrittenAgain) {
  const std::string fifo = job.directory.path("fifo");
  ASSERT_EQ(mkfifo(fifo.c_str(), S_IRWXU), 0);
  auto received =
      std::async([&] { return std::string(std::istreambuf_iterator<char>(std::ifstream(fifo).rdbuf()), {}); });
  // The last frame of the one waiting partition is bad, so the frames before it have been written when that is found.
  std::once_flag once;
  HookedFileSystem files([&](const std::string& path, Mode mode) {
    if (mode == Mode::kRead && path.ends_with(".data")) std::call_once(once, flip_bit, path);
  });
  const auto work = [&](const Context& context) {
    context.range(60000).map([](std::int64_t number) { return std::to_string(number); }).write_lines(fifo);
    EXPECT_EQ(context.metrics().recomputed_map_tasks, 1);
  };
  EXPECT_EQ(job.run({1, Settings{}.set("input.split_size=1G"), &files}, work), "no error");
  std::string expected;
  for (const std::int64_t number : numbers_below(60000)) expected += std::to_string(number) + '\n';
  EXPECT_TRUE(received.get() == expected);
}

TEST_F(Recovery, FullDirectoriesAreDroppedUntilNoneIsLeft) {
  Settings settings;
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    fs::create_directory(job.directory.path(name));
    settings.set("scratch", job.directory.path(name));
  }
  bool spares_one = true;
  HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
    const bool is_spared = spares_one && path.starts_with(job.directory.path("scratch"));
    if (operation == "write" && path.find("/temp_") != std::string::npos && !is_spared) {
      throw detail::IoError(operation, path, ENOSPC);
    }
  });
  run_right({.settings = settings, .files = &files});
  spares_one = false;
  EXPECT_THAT(job.count_and_sort({.settings = settings, .files = &files}, "out"),
              AllOf(HasSubstr(job.directory.path()), HasSubstr("No space left"), HasSubstr("the job needs about")));
}

TEST_F(Recovery, TheRoomThatAFullDiskAsksForCountsWhatWasReallyStored) {
  constexpr std::size_t kLineBytes = 1 << 10;
  const auto fill_disk_at = [&](std::string_view name) {
    HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
      if (path.find(name) != std::string::npos) throw detail::IoError(operation, path, ENOSPC);
    });
    const Settings several_maps = Settings{}.set("input.split_size=8K").set("shuffle.compress=none");
    return job.run({1, several_maps, &files}, [&](const Context& context) {
      const auto lines = context.range(4096).map([](std::int64_t) { return std::string(kLineBytes, 'x'); });
      lines.shuffle(1).write_lines(job.directory.path("out/"));
    });
  };
  // The plan expects 96 KiB of the range, and its lines have 4 MiB.
  EXPECT_THAT(fill_disk_at("_2_0.data"), ContainsRegex("the job needs about 4.. MiB there[^;]* hosts; tried"));
  EXPECT_THAT(fill_disk_at("/part-"), ContainsRegex("needs about 4.. MiB there.* besides the 4.. MiB that earlier"));
}

TEST_F(Recovery, AnInputThatChangesAfterItWasReadIsStillAnError) {
  std::once_flag once;
  HookedFileSystem files([&](const std::string& path, Mode mode) {
    if (mode != Mode::kRead || !path.ends_with(".data")) return;
    std::call_once(once, [&] { std::ofstream(job.directory.path("in"), std::ios::app) << "late\n"; });
  });
  EXPECT_THAT(job.count_and_sort({.files = &files}, "out"), HasSubstr(job.directory.path("in") + " has changed"));
  EXPECT_THAT(job.directory.files(), testing::ElementsAre("in"));
}

TEST_F(Recovery, AnOutputIsSyncedIfItReplacesAnotherOrOnRequestAndScratchNever) {
  std::atomic<int> syncs = 0;
  HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
    if (operation != "sync") return;
    ++syncs;
    EXPECT_THAT(path, testing::Not(HasSubstr("/scratch/")));
  });
  const auto is_synced = [&](const char* output, const char* setting) {
    EXPECT_EQ(job.count_and_sort({.settings = Settings{}.set("output.sync", setting), .files = &files}, output),
              "no error");
    return syncs.exchange(0) != 0;
  };
  for (const char* output : {"file", "parts/"}) {
    EXPECT_FALSE(is_synced(output, "false"));
    EXPECT_TRUE(is_synced(output, "false"));
    fs::remove_all(job.directory.path(output));
    EXPECT_TRUE(is_synced(output, "true"));
  }
}

}  // namespace
}  // namespace faro::test
