// Fails the Nth operation of a job, for every N.

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "base/errors.hpp"
#include "base/host.hpp"
#include "faro/context.hpp"
#include "faults/faulty_job.hpp"
#include "support/hooked_file_system.hpp"

namespace faro::test {
namespace {

using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The parameter is the output: one file, or a directory.
class Sweep : public testing::TestWithParam<std::string> {
 protected:
  /// Calls `run(past_strike)` for each N. `past_strike()` is called before each operation, and gives its number less N.
  /// It ends with a run that had fewer operations than that.
  void for_every_operation(const std::function<void(const std::function<int()>& past_strike)>& run) {
    const int descriptors = detail::spare_descriptors();
    std::atomic<int> operations = 0;
    for (int strike = 0; strike <= operations && !HasFailure(); ++strike) {
      SCOPED_TRACE(strike);
      std::filesystem::remove_all(job.directory.path("out"));
      job.directory.write(old_file, "old");
      operations = 0;
      run([&] { return operations++ - strike; });
      EXPECT_EQ(detail::spare_descriptors(), descriptors);
    }
    EXPECT_GT(operations, 20);
  }

  /// Returns whether the job succeeded.
  bool expect_right_or_clear(const std::string& error, const std::string& cause) {
    EXPECT_THAT(job.scratch_files(), IsEmpty());
    if (error == "no error") {
      EXPECT_EQ(job.directory.read("out"), job.expected());
      return true;
    }
    EXPECT_THAT(error, AnyOf(HasSubstr(cause), HasSubstr("cannot fetch")));
    return false;
  }

  void fail_each_operation_once(const Settings& settings) {
    for_every_operation([&](const auto& past_strike) {
      std::atomic<bool> struck_scratch = false;
      HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
        if (past_strike() != 0) return;
        struck_scratch = std::filesystem::path(path).parent_path().parent_path().filename() == "scratch";
        throw detail::IoError(operation, path, EIO);
      });
      const std::string error = job.count_and_sort({.settings = settings, .files = &files}, GetParam());
      if (expect_right_or_clear(error, "Input/output error")) return;
      EXPECT_FALSE(struck_scratch) << "a task should have been tried again: " << error;
      expect_old_output();
    });
  }

  void expect_old_output() {
    EXPECT_THAT(job.directory.files(), ElementsAre("in", old_file));
    EXPECT_EQ(job.directory.read(old_file), "old");
  }

  [[nodiscard]] bool has_success() const { return std::filesystem::exists(job.directory.path("out/_SUCCESS")); }

  const FaultyJob job;
  const std::string old_file = GetParam() == "out" ? "out" : "out/part-00007";
};

INSTANTIATE_TEST_SUITE_P(Outputs, Sweep, testing::Values("out", "out/"),
                         [](const auto& test) { return test.index == 0 ? "File" : "Directory"; });

TEST_P(Sweep, AFileOperationFailsOnce) { fail_each_operation_once({}); }

TEST_P(Sweep, AFileOperationFailsOnceWhileOutputsAreEvictedOrMerged) {
  for (const char* setting : {"shuffle.store.memory=20K", "shuffle.store.read_size=1M"}) {
    const Settings settings = Settings{}.set(setting).set("input.split_size=100");
    std::atomic<int> shared_files = 0;
    HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
      if (operation == "rename" && path.find("/shuffle_1_m") != std::string::npos) ++shared_files;
    });
    ASSERT_EQ(job.count_and_sort({.settings = settings, .files = &files}, GetParam()), "no error");
    EXPECT_GT(shared_files, 0) << setting;
    fail_each_operation_once(settings);
  }
}

TEST_P(Sweep, AFileOperationIsStuckUntilASecondAttemptHasWon) {
  // Each such run takes a second, so only some operations are tried.
  std::uint64_t second_attempts = 0;
  for (const int strike : {1, 30, 60, 90, 120}) {
    std::atomic<int> operations = 0;
    HookedFileSystem files(nullptr, [&](std::string_view, const std::string& path) {
      if (path.find("/scratch/faro-") != std::string::npos && operations++ == strike + 10)
        std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    });
    const auto work = [&](const Context& context) {
      job.count_and_sort(context, GetParam());
      if (context.rank() == 0) second_attempts += context.metrics().speculative_tasks;
    };
    EXPECT_TRUE(expect_right_or_clear(
        job.run({.settings = Settings{}.set("task.speculation=all"), .files = &files}, work), "no error"));
  }
  EXPECT_GT(second_attempts, 0);
}

TEST_P(Sweep, FileOperationsFailForGood) {
  for_every_operation([&](const auto& past_strike) {
    HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
      if (past_strike() >= 0) throw detail::IoError(operation, path, EIO);
    });
    if (expect_right_or_clear(job.count_and_sort({.files = &files}, GetParam()), "Input/output error")) return;
    // Where no rename works, those of a commit cannot be undone. The result must then look whole only if it is.
    if (GetParam() == "out") expect_old_output();
    if (has_success()) {
      EXPECT_EQ(job.directory.read("out"), job.expected());
    }
  });
}

TEST_P(Sweep, TheTransportBreaks) {
  for_every_operation([&](const auto& past_strike) {
    std::atomic<bool> is_broken = false;
    const auto before = [&](bool is_sending) {
      if (is_sending && past_strike() >= 0) is_broken = true;
      if (is_broken) throw Error("the link is down");
    };
    if (expect_right_or_clear(job.count_and_sort({.transport = {before}}, GetParam()), "the link is down")) return;
    // It may have broken after the commit.
    if (has_success() || (GetParam() == "out" && job.directory.read("out") != "old")) {
      EXPECT_EQ(job.directory.read("out"), job.expected());
    } else {
      expect_old_output();
    }
  });
}

TEST_P(Sweep, ACrashIsFollowedByAResumeOnOtherRanks) {
  const Settings checkpoint = Settings{}.set("checkpoint", job.directory.path("saved")).set("checkpoint.version=1");
  for_every_operation([&](const auto& past_strike) {
    HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string& path) {
      if (past_strike() < 0) return;
      files.stop_removing();
      throw detail::IoError(operation, path, EIO);
    });
    job.count_and_sort({.settings = checkpoint, .files = &files}, GetParam());
    if (GetParam() == "out" || has_success()) {
      EXPECT_THAT(job.directory.read("out"), AnyOf("old", job.expected()));
    }

    std::filesystem::remove_all(job.directory.path("scratch"));
    std::filesystem::create_directory(job.directory.path("scratch"));
    EXPECT_EQ(job.count_and_sort({.ranks = 3, .settings = checkpoint}, GetParam()), "no error");
    EXPECT_EQ(job.directory.read("out"), job.expected());
    EXPECT_TRUE(std::filesystem::is_empty(job.directory.path("saved")));
  });
}

}  // namespace
}  // namespace faro::test
