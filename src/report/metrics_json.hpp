// The metrics file, which docs/reports.md describes. The page and the trace are made from the same document.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/cluster.hpp"
#include "faro/settings.hpp"
#include "report/run_metrics.hpp"
#include "report/task_log.hpp"

namespace faro::detail {

using Json = nlohmann::ordered_json;
using TextSink = std::function<void(std::string_view)>;

/// Keys and columns may be added within a version. It rises only when one goes, or changes its meaning.
constexpr int kMetricsVersion = 1;

/// One run. Its tasks are too many to hold as JSON, so they are visited.
struct RunDocument {
  /// All but the tasks.
  Json summary;
  std::function<void(const TaskVisitor&)> for_each_task;
};

/// `metrics` must outlive the result.
[[nodiscard]] RunDocument describe_run(const RunMetrics& metrics, const Cluster& cluster, const Settings& settings,
                                       const std::vector<std::string>& command);

void write_metrics_json(const RunDocument& run, const TextSink& out);

[[nodiscard]] Json to_object(const TaskRow& task);

/// Bytes that are not UTF-8, as a file's name may have, become U+FFFD.
[[nodiscard]] std::string to_text(const Json& json, int indent = -1);

}  // namespace faro::detail
