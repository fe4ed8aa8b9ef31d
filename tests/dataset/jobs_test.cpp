// Whole jobs, with the ranks as threads of this process.
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "faro/faro.hpp"
#include "support/errors.hpp"
#include "support/hooked_file_system.hpp"
#include "support/ranks.hpp"
#include "support/rows.hpp"
#include "support/temporary_directory.hpp"

namespace faro {
namespace {

using Mode = detail::FileSystem::Mode;
using Tally = std::pair<std::string, std::int64_t>;

std::string_view first_word(std::string_view line) { return line.substr(0, line.find(' ')); }

Dataset<std::string> sorted_by_first_word(const Dataset<std::string>& lines) {
  return lines.sort_by([](std::string_view line) { return first_word(line); });
}

Dataset<Tally> add_up(const Dataset<Tally>& tallies, int partitions = 0) {
  return tallies.reduce_by_key(std::plus<>{}, partitions);
}

/// The parameter is the number of ranks.
class Jobs : public testing::TestWithParam<int> {
 protected:
  Jobs() {
    std::mt19937 random(1);
    std::string text;
    for (int number = 0; number < 3000; ++number) {
      lines.push_back(fmt::format("{} {}", number % 3 == 0 ? "hot" : test::awkward_key(random), number));
      text += lines.back() + '\n';
    }
    directory.write("in", text);
    std::stable_sort(lines.begin(), lines.end(),
                     [](const auto& left, const auto& right) { return first_word(left) < first_word(right); });
    for (const std::string& line : lines) sorted_text += line + '\n';
  }

  void sort_into(const Context& context, const char* name) const {
    sorted_by_first_word(context.read_lines(directory.path("in"))).write_lines(directory.path(name));
  }

  /// The first sort fails with `cause` on every rank and changes nothing, and the next succeeds.
  void expect_one_failure(const test::HookedFileSystem::Hook& fault, const std::string& cause) {
    std::atomic<bool> armed = true;
    test::HookedFileSystem files([&](const std::string& path, Mode mode) {
      if (armed) fault(path, mode);
    });
    directory.write("out", "old");
    const auto job = [&](Context& context) {
      EXPECT_THAT(test::error_of([&] { sort_into(context, "out"); }), testing::HasSubstr(cause));
      armed = false;
      sort_into(context, "again");
    };
    test::run_ranks(GetParam(),
                    test::tight_settings()
                        .set("shuffle.store.memory=0")
                        .set("shuffle.store.read_size=0")
                        .set("shuffle.fetch.max_bytes=16K"),
                    job, files);
    EXPECT_THAT(directory.files(), testing::ElementsAre("again", "in", "out"));
    EXPECT_EQ(directory.read("out"), "old");
    EXPECT_TRUE(directory.read("again") == sorted_text);
  }

  const test::TemporaryDirectory directory;
  std::vector<std::string> lines;
  std::string sorted_text;
};

INSTANTIATE_TEST_SUITE_P(Ranks, Jobs, testing::Values(1, 2, 5, 8), testing::PrintToStringParamName());

TEST_P(Jobs, ASortIsStableWithEveryWriter) {
  for (const char* writer : {"bypass", "serialized", "sort"}) {
    std::filesystem::remove_all(directory.path("parts"));
    test::run_ranks(GetParam(), test::tight_settings().set("shuffle.writer", writer), [&](Context& context) {
      sort_into(context, "parts/");
      const Metrics metrics = context.metrics();
      EXPECT_EQ(metrics.records_in, lines.size());
      EXPECT_EQ(metrics.records_out, lines.size());
      EXPECT_GT(metrics.spills, 0);
      EXPECT_EQ(metrics.remote_bytes_read > 0, context.size() > 1);
      EXPECT_EQ(metrics.local_bytes_read + metrics.remote_bytes_read, metrics.shuffle_bytes_written);
    });
    EXPECT_TRUE(directory.read("parts") == sorted_text) << writer;
  }
}

TEST_P(Jobs, CountsAreRightWithAndWithoutMapSideCombining) {
  std::map<std::string, std::int64_t> counts;
  for (const std::string& line : lines) ++counts[std::string(first_word(line))];
  for (const char* writer : {"auto", "serialized"}) {
    const Settings settings = test::tight_settings().set("shuffle.writer", writer).set("shuffle.compress=zstd");
    test::run_ranks(GetParam(), settings, [&](Context& context) {
      std::vector<Tally> tallies = add_up(context.read_lines(directory.path("in")).map([](std::string_view line) {
                                     return Tally(first_word(line), 1);
                                   })).collect();
      std::sort(tallies.begin(), tallies.end());
      EXPECT_TRUE(tallies == std::vector<Tally>(counts.begin(), counts.end()));
    });
  }
}

TEST_P(Jobs, TinyBlocksGiveTheSameResults) {
  std::map<std::string, std::int64_t> counts;
  for (const std::string& line : lines) ++counts[std::string(first_word(line))];
  test::run_ranks(GetParam(), Settings{}.set("memory=256M").set("input.split_size=512").set("shuffle.partitions=200"),
                  [&](Context& context) {
                    sort_into(context, "parts/");
                    const auto ones = context.read_lines(directory.path("in")).map([](std::string_view line) {
                      return Tally(first_word(line), 1);
                    });
                    const auto as_tally = [](const auto& row) { return Tally(row.first, row.second.second); };
                    std::vector<Tally> tallies = add_up(ones.join(add_up(ones)).map(as_tally)).collect();
                    EXPECT_EQ(tallies.size(), counts.size());
                    for (const auto& [word, sum] : tallies) EXPECT_EQ(sum, counts.at(word) * counts.at(word));
                  });
  EXPECT_TRUE(directory.read("parts") == sorted_text);
}

TEST_P(Jobs, SamplingBuildsTheKeyOfALongRecordOnlyAFewTimes) {
  const std::string path = directory.write("long", std::string(500'000, 'b') + '\n' + std::string(500'000, 'a') + '\n');
  std::atomic<int> keys = 0;
  test::run_ranks(GetParam(), Settings{}.set("shuffle.partitions=4"), [&](Context& context) {
    const auto first_byte = [&](std::string_view line) {
      ++keys;
      return line.substr(0, 1);
    };
    EXPECT_EQ(context.read_lines(path).sort_by(first_byte).take(1).at(0).front(), 'a');
  });
  EXPECT_LE(keys, 10);
}

TEST_P(Jobs, ValuesMayBeReadByPostfixIncrement) {
  test::run_ranks(GetParam(), {}, [](Context& context) {
    const auto add_two = [](Values<std::int64_t>& values, Emit<std::int64_t>& emit) {
      auto next = values.begin();
      const std::int64_t first = *next++;
      emit(first + *next);
    };
    EXPECT_THAT(context.range(2).repartition(1).map_partitions<std::int64_t>(add_two).collect(),
                testing::ElementsAre(1));
  });
}

TEST_P(Jobs, RecordsRefuseAnotherTerminator) {
  test::run_ranks(GetParam(), {}, [&](Context& context) {
    const Dataset<Record> records = context.read_records(directory.path("in"), Format::lines());
    EXPECT_THAT(test::error_of([&] { records.write_records(directory.path("out"), {.terminator = ';'}); }),
                testing::HasSubstr("keeps the source's terminator"));
  });
}

TEST_P(Jobs, NoInputGivesAnEmptyOutput) {
  directory.write("in", "");
  test::run_ranks(GetParam(), {}, [&](Context& context) { sort_into(context, "out"); });
  EXPECT_EQ(directory.read("out"), "");
}

TEST_P(Jobs, AnErrorOnAnyRankEndsTheJobOnAllAndTheContextStaysUsable) {
  test::run_ranks(GetParam(), test::tight_settings(), [&](Context& context) {
    for (int failing = 0; failing < context.size(); ++failing) {
      const auto fail_there = [&](std::string_view line) {
        if (context.rank() == failing) throw std::runtime_error("no good");
        return std::string(line);
      };
      const auto doomed = sorted_by_first_word(context.from_local(lines).map(fail_there));
      // Every task of the rank fails, and any may be the first.
      const std::string place = context.size() == 1 ? "; task " : fmt::format("; rank {} on ", failing);
      EXPECT_THAT(test::error_of([&] { doomed.write_lines(directory.path("doomed/")); }),
                  testing::AllOf(testing::StartsWith("no good"), testing::HasSubstr(place)));
    }
    sort_into(context, "out");
  });
  EXPECT_FALSE(std::filesystem::exists(directory.path("doomed")));
  EXPECT_TRUE(directory.read("out") == sorted_text);
}

TEST_P(Jobs, ADamagedShuffleFileIsAClearError) {
  expect_one_failure(
      [](const std::string& path, Mode) {
        if (path.ends_with("_3_0.data")) std::fstream(path, std::ios::in | std::ios::out).seekp(30) << "damage";
      },
      "cannot fetch the output of map task 3");
}

TEST_P(Jobs, ALostShuffleFileIsAClearError) {
  expect_one_failure(
      [](const std::string& path, Mode) {
        if (path.ends_with("_3_0.data")) std::filesystem::remove(path);
      },
      "_3_0.data: No such file");
}

TEST_P(Jobs, AFullScratchDiskIsAClearError) {
  std::atomic<int> created = 0;
  expect_one_failure(
      [&](const std::string& path, Mode mode) {
        if (mode == Mode::kCreate && ++created > 20) throw detail::IoError("write", path, ENOSPC);
      },
      "No space left on device");
}

TEST(SmallCap, OneTaskReducesMapsAndShufflesAgain) {
  // One partition of these keys fills a share, so the reader and the next writer must take memory from each other.
  constexpr std::int64_t kKeys = 60'000;
  const auto key = [](std::int64_t number) { return fmt::format("{:0>1000}", number); };
  test::run_ranks(1, Settings{}.set("memory=64M"), [&](Context& context) {
    const auto first =
        add_up(context.range(2 * kKeys).map([&](std::int64_t n) { return Tally(key(n % kKeys), n); }), 2);
    const auto halved = [&](const Tally& tally) { return Tally(key(std::stol(tally.first) / 2), tally.second); };
    std::atomic<std::int64_t> right = 0;
    add_up(first.map(halved), 2).for_each([&](const Tally& tally) {
      // Key h has the numbers 2h and 2h + 1, and both again with kKeys added.
      right += tally.second == 8 * std::stol(tally.first) + 2 + 2 * kKeys ? 1 : 0;
    });
    EXPECT_EQ(right, kKeys / 2);
    EXPECT_GT(context.metrics().spills, 0);
    EXPECT_LT(context.metrics().peak_task_memory_bytes, 64 * detail::kMiB);
  });
}

}  // namespace
}  // namespace faro
