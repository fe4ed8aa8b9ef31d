#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "bench/verification.hpp"
#include "support/shell.hpp"

namespace faro::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Bench, TimesAndVerifiesEveryWorkloadAndLeavesNothing) {
  const TemporaryDirectory directory;
  const json bench = json::parse(shell_output(directory, "ranks 2 faro bench --size-per-rank 100K && ls -A"));
  EXPECT_EQ(bench["scaling"], "weak");
  EXPECT_EQ(bench["size_bytes"], 200 * 1024);
  EXPECT_EQ(bench["hardware"]["machines"], 1);
  std::vector<std::string> workloads;
  for (const json& result : bench["results"]) {
    workloads.push_back(result["workload"]);
    EXPECT_EQ(result["verified"], true);
    EXPECT_GE(result["input_bytes"], 200 * 1024);
    EXPECT_THAT(result["phases"].dump(), testing::ContainsRegex("(map|scan).*write.*commit"));
  }
  EXPECT_THAT(workloads, ElementsAre("sort", "wordcount", "group", "join"));
}

TEST(Bench, RefusesBadArguments) {
  const TemporaryDirectory directory;
  for (const auto& [arguments, message] : {std::pair{"terasort", "'terasort' is none of"},
                                           {"--size 1M --size-per-rank 1M", "incompatible"},
                                           {"--size 0", "more than 0"},
                                           {"--checkpoint saved", "takes no --checkpoint"},
                                           {"--work-dir nowhere", "cannot make a directory in nowhere"}}) {
    const ShellResult result = shell(directory, fmt::format("faro bench {}", arguments));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

TEST(Bench, VerificationTellsWrongResultsFromRight) {
  const TemporaryDirectory directory;
  const Context context;
  const std::string text = directory.write("text", "b a\na\nc b\n");
  const std::string pairs = directory.write("pairs", "a\t1\nb\t5\na\t2\n");
  const std::string groups = directory.write("groups", "a\t2\t3\nb\t1\t5\n");
  const auto expect_only_first = [&](const auto& verify, const std::vector<std::string>& results) {
    for (const std::string& result : results)
      EXPECT_EQ(verify(directory.write("result", result)), result == results.front()) << result;
  };
  expect_only_first([&](const std::string& result) { return tool::is_sort_of(context, text, result); },
                    {"a\nb a\nc b\n", "b a\na\nc b\n", "a\nb a\n", "a\na\nb a\nc b\n", ""});
  expect_only_first([&](const std::string& result) { return tool::is_word_count_of(context, text, result); },
                    {"c\t1\na\t2\nb\t2\n", "c\t2\na\t1\nb\t2\n", "c\t1\na\t1\na\t1\nb\t2\n", "a\t2\nb\t2\n"});
  expect_only_first([&](const std::string& result) { return tool::is_grouping_of(context, pairs, result); },
                    {"b\t1\t5\na\t2\t3\n", "b\t1\t3\na\t2\t5\n", "b\t1\t5\na\t1\t1\na\t1\t2\n", "b\t1\t5\na\t2\t3x\n"});
  expect_only_first([&](const std::string& result) { return tool::is_join_of(context, pairs, groups, result); },
                    {"a\t1\t2\t3\na\t2\t2\t3\nb\t5\t1\t5\n", "a\t1\t2\t3\na\t1\t2\t3\nb\t5\t1\t5\n",
                     "a\t1\t2\t3\na\t2\t1\t5\nb\t5\t2\t3\n", "a\t1\t2\t3\nb\t5\t1\t5\n"});
}

TEST(ScalingStudy, SweepsRanksMarksSharedCoresAndGoesOnWhereItStopped) {
  const TemporaryDirectory directory;
  // It is held to one core, so that two ranks are too many on any machine.
  const std::string study =
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 FARO_LAUNCHER=mpirun RANKS='1 2' REPEATS=1 "
      "STRONG_SIZE=50K WEAK_SIZE=20K taskset -c \"$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)\" "
      "'" FARO_SOURCE_DIRECTORY "/slurm/scaling.sh' study sort";
  EXPECT_EQ(shell_output(directory, study), "study/scaling.html\n");
  EXPECT_THAT(directory.files(),
              ElementsAre("study/options", "study/scaling.html", "study/strong-50K-1x1-1.json",
                          "study/strong-50K-2x1-1.json", "study/weak-20K-1x1-1.json", "study/weak-20K-2x1-1.json"));
  EXPECT_EQ(json::parse(directory.read("study/weak-20K-1x1-1.json"))["oversubscribed"], false);
  EXPECT_EQ(json::parse(directory.read("study/weak-20K-2x1-1.json"))["oversubscribed"], true);
  EXPECT_EQ(shell(directory, "rm study/weak-20K-1x1-1.json && " + study).err, "weak scaling, 1 ranks, run 1 of 1\n");
  EXPECT_THAT(shell(directory, study + " group").err, HasSubstr("study has a study with the options 'sort'"));
}

}  // namespace
}  // namespace faro::test
