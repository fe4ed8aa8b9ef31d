#include <gmock/gmock.h>

#include <atomic>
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
  EXPECT_GT(resume().resumed_tasks, 0);

  fs::remove_all(job.directory.path("out"));
  interrupt();
  const std::string input = job.directory.path("in");
  const fs::file_time_type modified = fs::last_write_time(input);
  fs::last_write_time(input, modified + std::chrono::seconds(1));
  EXPECT_THAT(refusal("threads=1", "out/"), AllOf(HasSubstr("the input has changed"), HasSubstr(input)));
  fs::last_write_time(input, modified);
  EXPECT_THAT(refusal("threads=1", "out/"), AllOf(HasSubstr("identity of an input has changed"), HasSubstr(input)));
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

/// The parameter says whether the file system has extended attributes.
class CrashAtAnyOperation : public Checkpoints, public testing::WithParamInterface<bool> {
 protected:
  /// Crashes a job at each file operation in turn, and at last not at all. The same job must then succeed.
  void expect_applied_once(const std::string& input, const std::string& output, bool overwrites) {
    const auto work = [&](const Context& context) {
      context.read_lines(job.directory.path(input))
          .map([](std::string_view line) { return std::string(line) + "+"; })
          .repartition(1)
          .write_lines(job.directory.path(output), {.overwrite = overwrites});
    };
    HookedFileSystem sound(nullptr);
    if (!GetParam()) sound.refuse_attributes();
    std::atomic<int> operations = 0;
    for (int strike = 0; strike <= operations && !HasFailure(); ++strike) {
      SCOPED_TRACE(strike);
      for (const char* name : {"saved", "data", "out"}) fs::remove_all(job.directory.path(name));
      job.directory.write("data/part-00000", "a\n");
      operations = 0;
      HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
        if (operations++ < strike || operation == "touch") return;
        files.stop_removing();
        throw detail::IoError(operation, path, EIO);
      });
      if (!GetParam()) files.refuse_attributes();
      job.run({1, settings, &files}, work);
      EXPECT_EQ(job.run({1, settings, &sound}, work), "no error");
      EXPECT_EQ(job.directory.read(output), "a+\n");
    }
    EXPECT_GT(operations, 20);
  }
};

INSTANTIATE_TEST_SUITE_P(Receipts, CrashAtAnyOperation, testing::Bool());

TEST_P(CrashAtAnyOperation, AFileInPlace) { expect_applied_once("data/part-00000", "data/part-00000", false); }

TEST_P(CrashAtAnyOperation, ADirectoryInPlace) { expect_applied_once("data", "data/", true); }

TEST_P(CrashAtAnyOperation, ANewDirectory) { expect_applied_once("data", "out/", false); }

TEST_F(Checkpoints, AProgramThatRewroteItsInputTwiceIsNotRunOnTheResult) {
  const std::string path = job.directory.write("data", "a\n");
  const auto work = [&](const Context& context) {
    for (int turn = 0; turn < 2; ++turn) {
      context.read_lines(path).map([](std::string_view line) { return std::string(line) + "+"; }).write_lines(path);
    }
  };
  EXPECT_EQ(job.run({1, settings}, work), "no error");
  EXPECT_THAT(job.run({1, settings}, work), HasSubstr("has replaced one of its own inputs"));
  EXPECT_EQ(job.directory.read("data"), "a++\n");
}

TEST_F(Checkpoints, NoActionIsRepeatedOnAnInputThatTheJobReplaced) {
  const std::string path = job.directory.write("data", "a\na\n");
  const auto work = [&](const Context& context) {
    const Dataset<std::string> lines = context.read_lines(path);
    EXPECT_EQ(lines.count(), 2);
    lines.filter([](std::string_view line) { return line.empty(); }).write_lines(path);
  };
  EXPECT_EQ(job.run({1, settings}, work), "no error");
  EXPECT_THAT(job.run({1, settings}, work), HasSubstr("has replaced one of its own inputs"));
}

TEST_F(Checkpoints, ADirectoryThatThisHostOnceFoundMissingIsResumed) {
  interrupt();
  HookedFileSystem files(nullptr);
  files.hide_until_refreshed(job.directory.path(), "saved");
  const auto work = [&](const Context& context) {
    job.count_and_sort(context, "out/");
    EXPECT_GT(context.metrics().resumed_tasks, 0);
  };
  EXPECT_EQ(job.run({1, settings, &files}, work), "no error");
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
