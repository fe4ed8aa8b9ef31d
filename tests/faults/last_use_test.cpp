// WriteOptions::is_last_use, which removes a shuffle's first files while other tasks still read the rest.

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <sstream>

#include "faro/faro.hpp"
#include "faults/faulty_job.hpp"
#include "support/errors.hpp"

namespace faro::test {
namespace {

using Row = std::pair<std::int64_t, std::string>;

class LastUse : public testing::Test {
 protected:
  /// Enough for each of a few map outputs to have several files.
  static constexpr std::int64_t kRows = 12000;
  static constexpr std::int64_t kKeys = 1000;

  static std::string line_of(std::int64_t number) { return fmt::format("{:06}{:2000}", number, ""); }

  static Dataset<std::string> sorted_lines(const Context& context) {
    const auto mixed = context.range(kRows).map([](std::int64_t row) { return line_of(row * 7 % kRows); });
    return mixed.sort_by([](std::string_view line) { return line.substr(0, 6); });
  }

  void run(const Settings& settings, const std::function<void(Context&)>& work) {
    ASSERT_EQ(job.run({.settings = settings}, work), "no error");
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

  [[nodiscard]] std::size_t shuffle_files() const { return job.scratch_files("shuffle_").size(); }

  static void expect_every_row(const std::vector<std::string>& lines) {
    ASSERT_EQ(lines.size(), kRows);
    for (std::int64_t row = 0; row < kRows; ++row) ASSERT_EQ(lines[static_cast<std::size_t>(row)], line_of(row));
  }

  const Settings many_parts =
      Settings{}.set("input.split_size=32K").set("shuffle.partitions=40").set("shuffle.store.file_size=64K");
  const FaultyJob job;
};

TEST_F(LastUse, FilesGoAsThePartsOrTheOneFileAreWritten) {
  for (const char* output : {"out/", "one"}) {
    std::size_t files_at_first = 0;
    std::size_t files_at_last = 0;
    run(many_parts, [&](const Context& context) {
      const Dataset<std::string> sorted = sorted_lines(context);
      const auto count_files = [&](std::string_view line) {
        if (line == line_of(0)) files_at_first = shuffle_files();
        if (line == line_of(kRows - 1)) files_at_last = shuffle_files();
        return std::string(line);
      };
      sorted.map(count_files).write_lines(job.directory.path(output), {.is_last_use = true});
      std::ignore = context.range(1).count();
      EXPECT_EQ(shuffle_files(), 0);
      EXPECT_THAT(error_of([&] { write(sorted); }), testing::HasSubstr("is_last_use has given up"));
    });
    EXPECT_LT(files_at_last, files_at_first) << output;
  }
  expect_every_row(written());
  EXPECT_TRUE(job.directory.read("one") == job.directory.read("out"));
}

TEST_F(LastUse, AWriteThatFailsHalfWayHasSpentTheShuffleToo) {
  run(many_parts, [&](const Context& context) {
    const Dataset<std::string> sorted = sorted_lines(context);
    const auto refuse_one = [](std::string_view line) {
      if (line == line_of(kRows / 2)) throw Error("refused");
      return std::string(line);
    };
    EXPECT_THAT(error_of([&] { write(sorted.map(refuse_one)); }), testing::HasSubstr("refused"));
    EXPECT_THAT(error_of([&] { write(sorted); }), testing::HasSubstr("is_last_use has given up"));
  });
}

TEST_F(LastUse, WithoutItTheShuffleStaysWhole) {
  run(many_parts, [&](const Context& context) {
    const Dataset<std::string> sorted = sorted_lines(context);
    write(sorted, false);
    write(sorted, false);
  });
  expect_every_row(written());
}

TEST_F(LastUse, AnOutputThatIsLostAfterSomeFilesHaveGoneIsMadeAgain) {
  std::uint64_t recomputed = 0;
  std::atomic<bool> struck = false;
  run(many_parts, [&](const Context& context) {
    write(sorted_lines(context).map([&](std::string_view line) {
      if (line > line_of(kRows / 2) && !struck.exchange(true)) {
        std::error_code gone;
        for (const std::string& path : job.scratch_files("shuffle_0_0_")) std::filesystem::resize_file(path, 0, gone);
      }
      return std::string(line);
    }));
    if (context.rank() == 0) recomputed = context.metrics().recomputed_map_tasks;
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
}

}  // namespace
}  // namespace faro::test
