#include "scheduler/run_metrics.hpp"

#include <nlohmann/json.hpp>

namespace faro::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json counters_of(const Metrics& metrics) {
  Json counters;
  for (const Counter& counter : kCounters) counters[std::string(counter.name)] = metrics.*counter.member;
  return counters;
}

}  // namespace

void RunMetrics::add(const Stage& stage, const TaskReport& report) {
  accumulate(totals_, report.metrics);
  if (!keep_stages_) return;
  const std::uint64_t now = nanoseconds_since(start_);
  const std::uint64_t started = now - std::min(now, report.run_ns);
  StageMetrics& row = stages_.try_emplace(report.id.stage, StageMetrics{stage.name, started, 0, 0, {}}).first->second;
  row.start_ns = std::min(row.start_ns, started);
  row.end_ns = now;
  row.task_ns += report.run_ns;
  accumulate(row.totals, report.metrics);
}

std::string RunMetrics::to_json(const Cluster& cluster) const {
  Json ranks = Json::array();
  for (const RankBudget& rank : cluster.ranks) {
    ranks.push_back(
        {{"host", rank.host},
         {"threads", rank.threads},
         {"memory_cap_bytes", rank.cap_bytes},
         {"pool_bytes", rank.pool_bytes},
         {"peak_resident_bytes", ranks.size() < peak_resident_bytes_.size() ? peak_resident_bytes_[ranks.size()] : 0}});
  }
  Json stages = Json::array();
  for (const auto& [id, stage] : stages_) {
    stages.push_back({{"id", id},
                      {"name", stage.name},
                      {"start_ns", stage.start_ns},
                      {"end_ns", stage.end_ns},
                      {"task_ns", stage.task_ns},
                      {"totals", counters_of(stage.totals)}});
  }
  const Json run = {{"version", kFormatVersion},
                    {"elapsed_ns", nanoseconds_since(start_)},
                    {"totals", counters_of(totals_)},
                    {"ranks", ranks},
                    {"stages", stages}};
  return run.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace faro::detail
