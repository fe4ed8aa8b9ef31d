#include "report/saved_results.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string_view>
#include <utility>

#include "base/errors.hpp"
#include "base/sizes.hpp"

namespace faro::detail {
namespace {

constexpr int kBenchVersion = 1;
/// Ours nest five deep. Copying and printing JSON take stack for each level.
constexpr int kMostDepth = 32;

// Shapes. An array stands for any number of its one element, and the key "*" for every key. Other keys may be there.
constexpr std::string_view kTotalsShape = R"({
  "tasks": 0, "records_in": 0, "records_out": 0, "input_bytes": 0, "output_bytes": 0, "shuffle_bytes_written": 0,
  "local_bytes_read": 0, "remote_bytes_read": 0, "fetch_wait_ns": 0, "spills": 0, "disk_bytes_spilled": 0,
  "peak_task_memory_bytes": 0, "recomputed_map_tasks": 0, "resumed_tasks": 0, "records_skipped": 0})";
constexpr std::string_view kRunShape = R"({
  "faro_version": "", "command": [""], "started": "", "elapsed_ns": 0, "task_ns": 0, "cpu_ns": 0, "failed_attempts": 0,
  "inputs": [{"name": "", "size_bytes": 0}],
  "omitted": {"inputs": 0, "tasks": 0},
  "settings": {"*": {"value": "", "default": ""}},
  "ranks": [{"host": "", "host_cores": 0, "threads": 0, "memory_cap_bytes": 0, "peak_resident_bytes": 0}],
  "stages": [{"id": 0, "name": "", "parents": [0], "partitions": 0, "start_ns": 0, "end_ns": 0, "task_ns": 0}],
  "traffic": {"ranks_per_group": 0, "bytes": [[0]]},
  "task_columns": [""], "tasks": [[0]]})";
constexpr std::string_view kBenchShape = R"({
  "faro_version": "", "started": "", "scaling": "", "size_bytes": 0, "ranks": 0, "threads": "", "cores_used": 0,
  "oversubscribed": true, "hardware": {"cpu": "", "machines": 0, "cores": 0, "memory_bytes": 0},
  "results": [{"workload": "", "input_bytes": 0, "elapsed_ns": 0, "verified": true,
               "phases": [{"name": "", "elapsed_ns": 0}]}]})";

void check_shape(const Json& json, const Json& shape, const std::string& place) {
  if (json.type() != shape.type())
    fail(kBadData, "{} is not {}", place,
         shape.is_number() ? "a whole number" : fmt::format("of type {}", shape.type_name()));
  if (shape.is_array()) {
    for (std::size_t index = 0; index < json.size(); ++index)
      check_shape(json[index], shape.front(), fmt::format("{}[{}]", place, index));
  } else if (shape.contains("*")) {
    for (const auto& item : json.items()) check_shape(item.value(), shape["*"], place + '.' + item.key());
  } else if (shape.is_object()) {
    for (const auto& item : shape.items()) {
      if (!json.contains(item.key())) fail(kBadData, "{}.{} is missing", place, item.key());
      check_shape(json[item.key()], item.value(), place + '.' + item.key());
    }
  }
}

void check_version(const Json& json, int known) {
  check_shape(json, Json::parse(R"({"version": 0})"), "");
  const auto version = json["version"].get<std::uint64_t>();
  if (std::cmp_greater(version, known))
    fail(kBadData, "it is of version {}, and this faro reads up to version {}: use a newer faro", version, known);
}

Json parse_file(FileSystem& files, const std::string& path) {
  const std::unique_ptr<File> file = files.open(path, FileSystem::Mode::kRead);
  std::string text;
  std::string piece(kMiB, '\0');
  for (std::size_t size = 0; (size = file->read(piece)) > 0;) text.append(piece, 0, size);
  try {
    // The parser's own callback would take time in proportion to the square of the tasks.
    Json json = Json::parse(text);
    std::vector<std::pair<const Json*, int>> unvisited = {{&json, 0}};
    while (!unvisited.empty()) {
      const auto [value, depth] = unvisited.back();
      unvisited.pop_back();
      if (depth > kMostDepth) fail(kBadData, "{}: the JSON is nested more than {} deep", path, kMostDepth);
      for (const Json& inner : *value) {
        if (inner.is_structured()) unvisited.emplace_back(&inner, depth + 1);
      }
    }
    return json;
  } catch (const Json::parse_error& error) {
    fail(kBadData, "{}: not JSON, at byte {}", path, error.byte);
  } catch (const Json::out_of_range&) {
    fail(kBadData, "{}: a number is too large", path);
  }
}

/// Columns are found by name, since a later release may add some.
std::vector<TaskRow> read_tasks(const Json& run) {
  const auto names = run["task_columns"].get<std::vector<std::string>>();
  std::vector<std::size_t> places;
  for (const TaskColumn& column : kTaskColumns) {
    places.push_back(static_cast<std::size_t>(std::ranges::find(names, column.name) - names.begin()));
    if (places.back() == names.size()) fail(kBadData, ".task_columns lacks {}", column.name);
  }
  std::set<std::uint64_t> stages;
  for (const Json& stage : run["stages"]) stages.insert(stage["id"].get<std::uint64_t>());

  std::vector<TaskRow> tasks;
  for (const Json& cells : run["tasks"]) {
    const std::size_t index = tasks.size();
    if (cells.size() != names.size())
      fail(kBadData, ".tasks[{}] has {} columns, not {}", index, cells.size(), names.size());
    TaskRow& task = tasks.emplace_back();
    for (std::size_t column = 0; column < places.size(); ++column)
      task.*kTaskColumns[column].member = cells[places[column]].get<std::uint64_t>();
    if (!stages.contains(task.stage))
      fail(kBadData, ".tasks[{}] is of stage {}, which is not listed", index, task.stage);
    if (task.rank >= run["ranks"].size())
      fail(kBadData, ".tasks[{}] is on rank {}, which is not listed", index, task.rank);
  }
  return tasks;
}

RunDocument read_run(Json run) {
  check_version(run, kMetricsVersion);
  Json shape = Json::parse(kRunShape);
  shape["totals"] = shape["stages"][0]["totals"] = Json::parse(kTotalsShape);
  check_shape(run, shape, "");
  if (run["ranks"].empty()) fail(kBadData, ".ranks is empty");
  const auto tasks = std::make_shared<std::vector<TaskRow>>(read_tasks(run));
  run.erase("tasks");
  run.erase("task_columns");
  return {std::move(run), [tasks](const TaskVisitor& visit) { std::ranges::for_each(*tasks, visit); }};
}

}  // namespace

void SavedResults::read(FileSystem& files, const std::string& path) {
  Json json = parse_file(files, path);
  const Json format = json.contains("format") ? json["format"] : Json();
  try {
    if (format == "faro-metrics") return runs.push_back(read_run(std::move(json)));
    if (format != "faro-bench") fail(kBadData, "it is neither from --metrics nor from `faro bench`");
    check_version(json, kBenchVersion);
    check_shape(json, Json::parse(kBenchShape), "");
    benches.push_back(std::move(json));
  } catch (const Error& error) {
    fail(kBadData, "{}: {}", path, error.what());
  }
}

}  // namespace faro::detail
