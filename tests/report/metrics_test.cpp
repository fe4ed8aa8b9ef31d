#include <gmock/gmock.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "report/digest.hpp"
#include "report/page.hpp"
#include "report/simulated_run.hpp"
#include "support/shell.hpp"

namespace faro::test {
namespace {

using detail::Json;
using testing::HasSubstr;

std::uint64_t cell(const Json& run, const Json& task, std::string_view column) {
  const auto names = run["task_columns"].get<std::vector<std::string>>();
  return task.at(static_cast<std::size_t>(std::ranges::find(names, column) - names.begin()));
}

class RealRun : public testing::Test {
 protected:
  RealRun() {
    shell_output(directory_,
                 "faro gen text --size 200K -o in && ranks 3 faro wordcount in --threads 2 --set input.split_size=20K "
                 "-o out/ --metrics m.json --trace t.json --report r.html");
    run_ = Json::parse(directory_.read("m.json"));
  }

  const TemporaryDirectory directory_;
  Json run_;
};

TEST_F(RealRun, MetricsAccountForEveryTaskAndByte) {
  EXPECT_EQ(run_["inputs"], Json::array({{{"name", "in"}, {"size_bytes", directory_.read("in").size()}}}));
  EXPECT_EQ(run_["settings"]["threads"], Json({{"value", "2"}, {"default", "auto"}}));
  ASSERT_EQ(run_["stages"].size(), 2U);
  EXPECT_EQ(run_["stages"][1]["parents"], Json::array({0}));
  EXPECT_EQ(run_["tasks"].size(), run_["totals"]["tasks"]);

  std::map<bool, std::uint64_t> bytes_by_locality;
  for (std::size_t from = 0; from < 3; ++from) {
    for (std::size_t to = 0; to < 3; ++to)
      bytes_by_locality[from == to] += run_["traffic"]["bytes"].at(from).at(to).get<std::uint64_t>();
  }
  EXPECT_EQ(bytes_by_locality[true], run_["totals"]["local_bytes_read"]);
  EXPECT_EQ(bytes_by_locality[false], run_["totals"]["remote_bytes_read"]);

  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> thread_ends;
  for (const Json& task : run_["tasks"]) {
    std::uint64_t& end_ns = thread_ends[{cell(run_, task, "rank"), cell(run_, task, "thread")}];
    EXPECT_GE(cell(run_, task, "start_ns"), end_ns) << "a thread runs one task at a time";
    end_ns = cell(run_, task, "start_ns") + cell(run_, task, "run_ns");
    EXPECT_LE(end_ns, run_["elapsed_ns"]);
  }
}

TEST_F(RealRun, TheTraceHasEachTaskAndSavedMetricsGiveTheSamePage) {
  const Json events = Json::parse(directory_.read("t.json"))["traceEvents"];
  const auto is_complete = [](const Json& event) { return event["ph"] == "X" && event["dur"] > 0; };
  EXPECT_EQ(std::count_if(events.begin(), events.end(), is_complete), run_["tasks"].size() + run_["stages"].size());
  EXPECT_TRUE(shell_output(directory_, "faro report m.json") == directory_.read("r.html"));
}

TEST(RunFiles, ABadNameIsRefusedBeforeTheWork) {
  const TemporaryDirectory directory;
  for (const char* option : {"--metrics", "--report", "--trace"}) {
    const ShellResult result = shell(directory, fmt::format("faro gen text --size 1K -o out {} no/such", option));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("no/such"));
    EXPECT_THAT(directory.files(), testing::IsEmpty());
  }
}

TEST(RunFiles, NoneReplacesAnotherOrTheOutput) {
  const TemporaryDirectory directory;
  for (const auto& [options, message] : {std::pair{"--metrics a --trace ./a", "a is the job's metrics"},
                                         {"--report a --trace a", "a is the job's trace"},
                                         {"--report a -o a", "a is the job's output"}}) {
    const ShellResult result = shell(directory, fmt::format("faro gen text --size 1K {}", options));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_THAT(directory.files(), testing::IsEmpty());
  }
  EXPECT_EQ(shell(directory, "faro gen text --size 1K --metrics /dev/null -o /dev/null").status, 0);
}

TEST(RunMetrics, KeepsEveryAttemptButCountsOnlySuccesses) {
  SimulatedRun job(2);
  job.run_stage("map", 4, [](detail::TaskReport& report) { fail_if(report.id.partition == 3, report); });
  const detail::Stage map{.name = "map", .tasks = 4};
  job.metrics.add(map, {.id = {0, 3, 1}, .metrics = {.tasks = 1}});
  const std::uint64_t end_ns = job.metrics.details().stages.at(0).end_ns;
  job.metrics.add(map, {.id = {0, 1, 1}, .metrics = {.tasks = 1, .recomputed_map_tasks = 1}});
  EXPECT_EQ(job.metrics.details().stages.at(0).end_ns, end_ns);

  const Json run = Json::parse(text_from([&](const auto& out) { write_metrics_json(job.document(), out); }));
  EXPECT_EQ(run["tasks"].size(), 6U);
  EXPECT_EQ(run["totals"]["tasks"], 5);
  EXPECT_EQ(run["failed_attempts"], 1);
  EXPECT_EQ(cell(run, run["tasks"][3], "failed"), 1U);
  EXPECT_EQ(cell(run, run["tasks"][4], "attempt"), 1U);
}

TEST(RunMetrics, CountsAResumedTaskButGivesItNoRow) {
  SimulatedRun job(1);
  job.metrics.add({.name = "map", .tasks = 1}, {.metrics = {.tasks = 1, .resumed_tasks = 1}});
  job.metrics.for_each_task([](const detail::TaskRow&) { ADD_FAILURE(); });
  EXPECT_EQ(job.metrics.details().stages.at(0).work.totals.resumed_tasks, 1U);
  EXPECT_EQ(job.metrics.details().omitted_tasks, 0U);
}

TEST(RunMetrics, PastItsLimitsKeepsOnlySums) {
  SimulatedRun job(4);
  for (int input = 0; input < 150; ++input) job.metrics.add_input(std::to_string(input), 1);
  job.run_stage("map", 200'000);
  for (int stage = 0; stage < 1100; ++stage) job.run_stage("map", 1);

  std::uint64_t rows = 0;
  job.metrics.for_each_task([&](const detail::TaskRow&) { ++rows; });
  const detail::RunMetrics::Details& details = job.metrics.details();
  EXPECT_THAT(rows, testing::AllOf(testing::Gt(100'000U), testing::Lt(200'000U)));
  EXPECT_EQ(rows + details.omitted_tasks, 201'100U);
  EXPECT_EQ(job.metrics.totals().tasks, 201'100U);
  EXPECT_EQ(details.stages.size(), 1000U);
  EXPECT_EQ(details.omitted_inputs, 50U);
}

TEST(Digest, MergesTasksAndLosesNone) {
  SimulatedRun job(100);
  for (int stage = 0; stage < 5; ++stage) job.run_stage("map", 400);
  for (const std::size_t most_spans : {2000U, 1999U, 100U, 0U}) {
    const Json page = digest(job.document(), most_spans);
    EXPECT_LE(page["spans"].size(), std::max<std::size_t>(most_spans, 10));
    EXPECT_EQ(page["merged"], most_spans < 2000);
    std::uint64_t tasks = 0;
    for (const Json& span : page["spans"]) tasks += span[6].get<std::uint64_t>();
    EXPECT_EQ(tasks, 2000U);
  }
}

TEST(ReportCommand, NamesWhatIsWrongWithAFile) {
  const TemporaryDirectory directory;
  shell_output(directory, "cp '" FARO_SOURCE_DIRECTORY "/tests/report/metrics_v1.json' good.json");
  const auto expect_refusal = [&](const std::string& text, const std::string& message) {
    directory.write("bad.json", text);
    const ShellResult result = shell(directory, "faro report good.json bad.json -o page.html");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("bad.json: " + message));
    EXPECT_THAT(directory.files(), testing::ElementsAre("bad.json", "good.json"));
  };
  const auto with = [&](const char* place, const Json& value) {
    Json run = Json::parse(directory.read("good.json"));
    run[Json::json_pointer(place)] = value;
    return run.dump();
  };
  expect_refusal("", "not JSON, at byte 1");
  expect_refusal(directory.read("good.json").substr(0, 500), "not JSON, at byte 501");
  expect_refusal("[1e999]", "a number is too large");
  expect_refusal(std::string(100'000, '[') + std::string(100'000, ']'), "the JSON is nested");
  expect_refusal("[]", "it is neither from --metrics nor from `faro bench`");
  expect_refusal(R"({"format": "faro-bench", "version": 1})", ".faro_version is missing");
  expect_refusal(R"({"format": "faro-bench", "version": 2})", "it is of version 2");
  expect_refusal(with("/version", 2), "it is of version 2, and this faro reads up to version 1");
  expect_refusal(with("/ranks/1/threads", "two"), ".ranks[1].threads is not a whole number");
  expect_refusal(with("/stages/0/totals/spills", -1), ".stages[0].totals.spills is not a whole number");
  expect_refusal(with("/tasks/2/4", 99), ".tasks[2] is on rank 99");
  expect_refusal(with("/tasks/2/0", 99), ".tasks[2] is of stage 99");
  expect_refusal(with("/tasks/0", Json::array({1})), ".tasks[0] has 1 columns");
  EXPECT_THAT(shell(directory, "faro report good.json -o ./good.json").err, HasSubstr("would replace good.json"));
}

}  // namespace
}  // namespace faro::test
