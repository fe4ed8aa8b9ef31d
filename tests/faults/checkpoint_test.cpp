#include <gmock/gmock.h>

#include <filesystem>

#include "base/errors.hpp"
#include "faro/faro.hpp"
#include "faults/faulty_job.hpp"
#include "support/hooked_file_system.hpp"

namespace faro::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class Checkpoints : public testing::Test {
 protected:
  /// Runs the job until the commit of `out/`, which fails.
  void interrupt() {
    HookedFileSystem files([](const std::string& path, detail::FileSystem::Mode) {
      if (path.ends_with("_SUCCESS")) throw Error("interrupted");
    });
    ASSERT_THAT(job.count_and_sort({.settings = settings, .files = &files}, "out/"), HasSubstr("interrupted"));
  }

  Metrics resume() {
    Metrics metrics;
    const auto work = [&](const Context& context) {
      job.count_and_sort(context, "out/");
      metrics = context.metrics();
    };
    EXPECT_EQ(job.run({1, Settings(settings).set("memory=200M").set("threads=3")}, work), "no error");
    EXPECT_EQ(job.directory.read("out"), job.expected());
    EXPECT_TRUE(fs::is_empty(saved));
    EXPECT_EQ(job.directory.files().size(), 5) << "the input, three parts and _SUCCESS";
    return metrics;
  }

  const FaultyJob job;
  const std::string saved = job.directory.path("saved");
  Settings settings = Settings{}.set("checkpoint", saved).set("checkpoint.version=1").set("input.split_size=auto");
};

TEST_F(Checkpoints, NoFinishedTaskRunsAgainUnderAnotherPlan) {
  interrupt();
  const Metrics metrics = resume();
  EXPECT_EQ(metrics.resumed_tasks, metrics.tasks);
  EXPECT_EQ(metrics.records_in, 120);
}

TEST_F(Checkpoints, WhatHasRottedIsMadeAgain) {
  interrupt();
  for (const std::string& name : job.directory.files()) {
    if (name.ends_with(".data") || name.find("/part-") != std::string::npos) flip_bit(job.directory.path(name));
  }
  fs::resize_file(saved + "/faro.journal", fs::file_size(saved + "/faro.journal") - 3);
  EXPECT_GT(resume().recomputed_map_tasks, 0);
}

TEST_F(Checkpoints, WhatHasChangedIsNamedAndNothingIsLost) {
  interrupt();
  const auto refusal = [&](const char* setting, const char* output) {
    return job.count_and_sort({.settings = Settings(settings).set(setting)}, output);
  };
  EXPECT_THAT(refusal("checkpoint.version=2", "out/"), HasSubstr("the job has changed: it had '1', and now has '2'"));
  EXPECT_THAT(refusal("shuffle.partitions=4", "out/"), HasSubstr("now has shuffle.partitions=4"));
  EXPECT_THAT(refusal("threads=1", "other/"), HasSubstr("the output has changed"));

  const std::string input = job.directory.path("in");
  const fs::file_time_type modified = fs::last_write_time(input);
  fs::last_write_time(input, modified + std::chrono::seconds(1));
  EXPECT_THAT(refusal("threads=1", "out/"), AllOf(HasSubstr("the input has changed"), HasSubstr(input)));
  fs::last_write_time(input, modified);
  EXPECT_GT(resume().resumed_tasks, 0);
}

TEST_F(Checkpoints, AnotherSeedIsRefused) {
  const auto run_with = [&](std::uint64_t seed) {
    return job.run({.settings = settings}, [&](const Context& context) {
      context.range(100).shuffle(seed).for_each([](std::int64_t) { throw Error("interrupted"); });
    });
  };
  EXPECT_THAT(run_with(1), HasSubstr("interrupted"));
  EXPECT_THAT(run_with(2), HasSubstr("seed"));
}

TEST_F(Checkpoints, AnOutputThatALaterActionReadIsNotWrittenAgain) {
  for (const bool is_interrupted : {true, false}) {
    const auto work = [&](const Context& context) {
      job.count_and_sort(context, "first");
      context.read_lines(job.directory.path("first")).repartition(1).write_lines(job.directory.path("second"));
      if (is_interrupted) throw Error("interrupted");
    };
    EXPECT_THAT(job.run({.settings = settings}, work), HasSubstr(is_interrupted ? "interrupted" : "no error"));
    EXPECT_EQ(fs::is_empty(saved), !is_interrupted);
  }
  EXPECT_EQ(job.directory.read("second"), job.expected());
}

TEST_F(Checkpoints, MisuseIsRefused) {
  const auto nothing = [](const Context&) {};
  EXPECT_THAT(job.run({.settings = Settings{}.set("checkpoint", saved)}, nothing), HasSubstr("checkpoint.version"));
  EXPECT_THAT(job.run({.settings = Settings(settings).set("checkpoint", job.directory.path())}, nothing),
              HasSubstr("is not empty, and holds no checkpoint"));
  const Rig rig{1, settings};
  EXPECT_THAT(job.run(rig, [](const Context& context) { std::ignore = context.from_local(std::vector{1}).count(); }),
              HasSubstr("from_local"));
  EXPECT_THAT(job.run(rig, [](const Context& context) { std::ignore = context.read_lines("/dev/null").count(); }),
              HasSubstr("/dev/null cannot be read twice"));
  job.run(rig, [&](const Context&) { EXPECT_THAT(job.run(rig, nothing), HasSubstr("another run is using")); });

  job.directory.write("saved/faro.lock", "");
  job.directory.write("saved/faro.journal", "FAROCKP\x02");
  EXPECT_THAT(job.run(rig, nothing), HasSubstr("version 2 of the checkpoint format"));
}

}  // namespace
}  // namespace faro::test
