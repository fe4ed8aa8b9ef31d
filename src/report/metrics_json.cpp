#include "report/metrics_json.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <chrono>
#include <iterator>
#include <map>
#include <utility>

#include "base/fetch_tally.hpp"
#include "faro/version.hpp"

namespace faro::detail {
namespace {

Json with_work(Json object, const RunMetrics::Work& work) {
  object["task_ns"] = work.task_ns;
  object["cpu_ns"] = work.cpu_ns;
  object["failed_attempts"] = work.failed_attempts;
  for (const Counter& counter : kCounters) object["totals"][std::string(counter.name)] = work.totals.*counter.member;
  return object;
}

std::string time_of_start(std::uint64_t elapsed_ns) {
  using std::chrono::system_clock;
  const auto elapsed = std::chrono::duration_cast<system_clock::duration>(std::chrono::nanoseconds(elapsed_ns));
  return fmt::format("{:%FT%TZ}", fmt::gmtime(system_clock::to_time_t(system_clock::now() - elapsed)));
}

Json describe_settings(const Settings& settings) {
  std::map<std::string, std::string> given;
  for (const auto& [name, value] : settings.assignments()) {
    std::string& text = given[name];
    if (name == "scratch" && !text.empty()) {
      text += ", " + value;
    } else {
      text = value;
    }
  }
  Json all = Json::object();
  for (const Settings::Description& setting : Settings::describe()) {
    const std::string name(setting.name);
    all[name] = {{"value", given.contains(name) ? given[name] : std::string(setting.default_value)},
                 {"default", setting.default_value}};
  }
  return all;
}

Json describe_ranks(const Cluster& cluster, const std::vector<RunMetrics::RankRecord>& records) {
  Json ranks = Json::array();
  for (const RankBudget& rank : cluster.ranks) {
    const RunMetrics::RankRecord& record = records[ranks.size()];
    ranks.push_back({{"host", rank.host},
                     {"host_cores", rank.host_cores},
                     {"threads", rank.threads},
                     {"memory_cap_bytes", rank.cap_bytes},
                     {"pool_bytes", rank.pool_bytes},
                     {"peak_resident_bytes", record.peak_resident_bytes},
                     {"tasks", record.work.totals.tasks},
                     {"task_ns", record.work.task_ns},
                     {"cpu_ns", record.work.cpu_ns}});
  }
  return ranks;
}

Json describe_stages(const std::map<StageId, RunMetrics::StageRecord>& records) {
  std::map<ShuffleId, StageId> writers;
  Json stages = Json::array();
  for (const auto& [id, stage] : records) {
    Json parents = Json::array();
    for (const ShuffleId shuffle : stage.reads) {
      if (writers.contains(shuffle)) parents.push_back(writers[shuffle]);
    }
    if (stage.writes) writers[*stage.writes] = id;
    stages.push_back(with_work({{"id", id},
                                {"name", stage.name},
                                {"parents", parents},
                                {"partitions", stage.tasks},
                                {"start_ns", stage.start_ns},
                                {"end_ns", stage.end_ns}},
                               stage.work));
  }
  return stages;
}

}  // namespace

RunDocument describe_run(const RunMetrics& metrics, const Cluster& cluster, const Settings& settings,
                         const std::vector<std::string>& command) {
  const RunMetrics::Details& details = metrics.details();
  const std::uint64_t elapsed_ns = metrics.elapsed_ns();
  Json run = with_work({{"format", "faro-metrics"},
                        {"version", kMetricsVersion},
                        {"faro_version", version()},
                        {"command", command},
                        {"started", time_of_start(elapsed_ns)},
                        {"elapsed_ns", elapsed_ns}},
                       metrics.work());
  run["inputs"] = Json::array();
  for (const RunMetrics::Input& input : details.inputs)
    run["inputs"].push_back({{"name", input.name}, {"size_bytes", input.size_bytes}});
  run["omitted"] = {{"inputs", details.omitted_inputs}, {"tasks", details.omitted_tasks}};
  run["settings"] = describe_settings(settings);
  run["ranks"] = describe_ranks(cluster, details.ranks);
  run["stages"] = describe_stages(details.stages);
  run["traffic"] = {{"ranks_per_group", FetchTally::ranks_per_group(cluster.ranks.size())}, {"bytes", details.traffic}};
  return {std::move(run), [&metrics](const TaskVisitor& visit) { metrics.for_each_task(visit); }};
}

void write_metrics_json(const RunDocument& run, const TextSink& out) {
  Json columns = Json::array();
  for (const TaskColumn& column : kTaskColumns) columns.push_back(column.name);
  std::string text = to_text(run.summary, 2);
  text.erase(text.rfind('\n'));
  out(text);
  out(fmt::format(",\n  \"task_columns\": {},\n  \"tasks\": [", to_text(columns)));
  std::string_view separator;
  run.for_each_task([&](const TaskRow& row) {
    text = fmt::format("{}\n    [", std::exchange(separator, ","));
    for (const TaskColumn& column : kTaskColumns) fmt::format_to(std::back_inserter(text), "{},", row.*column.member);
    text.back() = ']';
    out(text);
  });
  out("\n  ]\n}\n");
}

Json to_object(const TaskRow& task) {
  Json object;
  for (const TaskColumn& column : kTaskColumns) object[std::string(column.name)] = task.*column.member;
  return object;
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace faro::detail
