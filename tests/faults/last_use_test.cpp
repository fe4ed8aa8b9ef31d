// WriteOptions::is_last_use, which cuts a shuffle's files short while other tasks still read them.

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <sstream>
#include <thread>

#include "faro/faro.hpp"
#include "faults/faulty_job.hpp"
#include "support/errors.hpp"
#include "support/hooked_file_system.hpp"

namespace faro::test {
namespace {

using Row = std::pair<std::int64_t, std::string>;

class LastUse : public testing::Test {
 protected:
  /// Enough for each of a few map outputs to be cut several times.
  static constexpr std::int64_t kRows = 12000;
  static constexpr std::int64_t kKeys = 1000;

  static std::string line_of(std::int64_t number) { return fmt::format("{:06}{:2000}", number, ""); }

  static Dataset<std::string> sorted_lines(const Context& context) {
    const auto mixed = context.range(kRows).map([](std::int64_t row) { return line_of(row * 7 % kRows); });
    return mixed.sort_by([](std::string_view line) { return line.substr(0, 6); });
  }

  void run(const Settings& settings, const std::function<void(Context&)>& work) {
    HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string&) {
      if (operation == "truncate") ++cuts;
    });
    ASSERT_EQ(job.run({.settings = settings, .files = &files}, work), "no error");
    EXPECT_THAT(job.scratch_files(), testing::IsEmpty());
  }

  void write(const Dataset<std::string>& lines, bool is_last_use = true) const {
    lines.write_lines(job.directory.path("out/"), {.overwrite = true, .is_last_use = is_last_use});
  }

  [[nodiscard]] std::vector<std::string> written() const {
    std::vector<std::string> lines;
    for (const std::string& name : job.directory.files()) {
      if (!name.starts_with("out/part-")) continue;
      std::istringstream part(job.directory.read(name));
      for (std::string line; std::getline(part, line);) lines.push_back(line);
    }
    return lines;
  }

  static void expect_every_row(const std::vector<std::string>& lines) {
    ASSERT_EQ(lines.size(), kRows);
    for (std::int64_t row = 0; row < kRows; ++row) ASSERT_EQ(lines[static_cast<std::size_t>(row)], line_of(row));
  }

  const Settings many_parts = Settings{}.set("input.split_size=32K").set("shuffle.partitions=40");
  const FaultyJob job;
  std::atomic<int> cuts = 0;
};

TEST_F(LastUse, FilesShrinkAsThePartsAreWrittenAndGoWithTheLast) {
  run(many_parts, [&](const Context& context) {
    const Dataset<std::string> sorted = sorted_lines(context);
    write(sorted);
    std::ignore = context.range(1).count();
    EXPECT_THAT(job.scratch_files("shuffle_"), testing::IsEmpty());
    EXPECT_THAT(error_of([&] { write(sorted); }), testing::HasSubstr("is_last_use has given up"));
  });
  EXPECT_GT(cuts, 4);
  expect_every_row(written());
}

TEST_F(LastUse, TasksGoOnWhileACutWaitsForTheDisk) {
  std::promise<void> last_part_begun;
  const std::shared_future<void> disk = last_part_begun.get_future();
  HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string&) {
    if (operation != "truncate") return;
    ++cuts;
    EXPECT_EQ(disk.wait_for(std::chrono::seconds(10)), std::future_status::ready);
  });
  const auto work = [&](const Context& context) {
    write(sorted_lines(context).map([&](std::string_view line) {
      if (line == line_of(0)) last_part_begun.set_value();
      return std::string(line);
    }));
  };
  ASSERT_EQ(job.run({.settings = many_parts, .files = &files}, work), "no error");
  EXPECT_GT(cuts, 0);
  expect_every_row(written());
}

TEST_F(LastUse, TasksWaitForACutWhereRoomIsShort) {
  std::atomic<int> rows = 0;
  HookedFileSystem files(nullptr, [&](std::string_view operation, const std::string&) {
    if (operation != "truncate") return;
    ++cuts;
    const int rows_before = rows;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    EXPECT_EQ(rows, rows_before);
  });
  files.limit_free_bytes(2 * kRows * line_of(0).size());
  const auto count = [&](std::string_view line) {
    ++rows;
    return std::string(line);
  };
  const auto work = [&](const Context& context) {
    write(sorted_lines(context).map(count));
    expect_every_row(written());
    EXPECT_GT(cuts.exchange(0), 0);
    // This one is planned from the range, which is far smaller than what is stored.
    write(context.range(kRows).map(&line_of).shuffle(1).map(count));
    EXPECT_GT(cuts, 0);
  };
  const Settings uncompressed = Settings(many_parts).set("shuffle.compress=none");
  ASSERT_EQ(job.run({.ranks = 1, .settings = uncompressed, .files = &files}, work), "no error");
}

TEST_F(LastUse, AWriteThatFailsHalfWayHasSpentTheShuffleToo) {
  run(many_parts, [&](const Context& context) {
    const Dataset<std::string> sorted = sorted_lines(context);
    const auto refuse_first = [](std::string_view line) {
      if (line == line_of(0)) throw Error("refused");
      return std::string(line);
    };
    EXPECT_THAT(error_of([&] { write(sorted.map(refuse_first)); }), testing::HasSubstr("refused"));
    EXPECT_THAT(error_of([&] { write(sorted); }), testing::HasSubstr("is_last_use has given up"));
  });
  EXPECT_GT(cuts, 0);
}

TEST_F(LastUse, WithoutItTheShuffleStaysWhole) {
  run(many_parts, [&](const Context& context) {
    const Dataset<std::string> sorted = sorted_lines(context);
    write(sorted, false);
    write(sorted, false);
  });
  EXPECT_EQ(cuts, 0);
  expect_every_row(written());
}

TEST_F(LastUse, OnlyTheOutputThatIsLostAfterTheCutsIsMadeAgain) {
  std::int64_t recomputed = 0;
  std::atomic<bool> struck = false;
  run(many_parts, [&](const Context& context) {
    write(sorted_lines(context).map([&](std::string_view line) {
      if (line < line_of(kRows / 2) && !struck.exchange(true)) {
        while (cuts == 0) std::this_thread::yield();
        for (const std::string& path : job.scratch_files("_0_0.data")) {
          if (path.find("/shuffle_") != std::string::npos) std::filesystem::resize_file(path, 0);
        }
      }
      return std::string(line);
    }));
    if (context.rank() == 0) recomputed = static_cast<std::int64_t>(context.metrics().recomputed_map_tasks);
  });
  EXPECT_EQ(recomputed, 1);
  expect_every_row(written());
}

TEST_F(LastUse, AJoinKeepsWhatItsSplitAndBroadcastTasksStillNeed) {
  for (const char* broadcast : {"join.broadcast_size=0", "join.broadcast_size=1M"}) {
    SCOPED_TRACE(broadcast);
    const Settings adaptive = Settings(many_parts).set("shuffle.partitions=auto").set("shuffle.partition_size=256K");
    run(Settings(adaptive).set(broadcast), [&](const Context& context) {
      const auto with_hot_key = [](std::int64_t row) { return Row(row % 2 == 0 ? 7 : row % kKeys, line_of(row)); };
      const auto keys = context.range(kKeys).map([](std::int64_t key) { return Row(key, ""); });
      write(context.range(kRows).map(with_hot_key).join(keys).map([](const auto& row) { return row.second.first; }));
    });
    std::vector<std::string> lines = written();
    std::ranges::sort(lines);
    expect_every_row(lines);
  }
  EXPECT_GT(cuts, 0);
}

}  // namespace
}  // namespace faro::test
