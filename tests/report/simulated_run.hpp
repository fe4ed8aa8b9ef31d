#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "base/sizes.hpp"
#include "report/metrics_json.hpp"

namespace faro::test {

/// Gives RunMetrics the reports of a job that is too large, or too unlucky, to run. Each rank has one thread and the
/// least cap, and each task goes to the rank that is free first.
class SimulatedRun {
 public:
  static constexpr std::uint64_t kTaskNs = 1'000'000'000;
  static constexpr std::uint64_t kTaskBytes = 50 * detail::kMiB;
  static constexpr std::size_t kPoolBytes = 32 * detail::kMiB;

  using Change = std::function<void(detail::TaskReport&)>;

  explicit SimulatedRun(int ranks) : free_ns_(static_cast<std::size_t>(ranks)) {
    for (int rank = 0; rank < ranks; ++rank) {
      cluster.ranks.push_back({.host = fmt::format("node{:03}", rank / 4),
                               .cap_bytes = 64 * detail::kMiB,
                               .pool_bytes = kPoolBytes,
                               .threads = 1,
                               .host_cores = 4});
    }
    metrics.keep_details(cluster, pool);
    metrics.set_peak_resident_bytes(std::vector<std::uint64_t>(free_ns_.size(), 48 * detail::kMiB));
  }

  /// Each stage but the first reads the one before. `change` sees each report before it is given.
  void run_stage(const std::string& name, int tasks, const Change& change = nullptr) {
    const auto id = static_cast<detail::StageId>(ends_ns_.size());
    const detail::Stage stage{.name = name, .tasks = tasks, .shuffle = id};
    for (int partition = 0; partition < tasks; ++partition) {
      const auto free = std::ranges::min_element(free_ns_);
      detail::TaskReport report = usual_report({id, partition, 0}, static_cast<int>(free - free_ns_.begin()));
      report.profile.start_ns = *free;
      if (change) change(report);
      if (report.profile.cpu_ns == 0) report.profile.cpu_ns = report.run_ns - report.metrics.fetch_wait_ns;
      *free += report.run_ns;
      metrics.add(stage, report);
    }
    ends_ns_.push_back(std::ranges::max(free_ns_));
    std::ranges::fill(free_ns_, ends_ns_.back());
  }

  /// With the simulated times in place of the driver's.
  [[nodiscard]] detail::RunDocument document() const {
    detail::RunDocument run = describe_run(metrics, cluster, Settings{}, {"faro", "sort", "in/", "-o", "out/"});
    for (std::size_t index = 0; detail::Json & stage : run.summary["stages"]) {
      stage["start_ns"] = index == 0 ? 0 : ends_ns_[index - 1];
      stage["end_ns"] = ends_ns_[index++];
    }
    run.summary["elapsed_ns"] = free_ns_.front();
    return run;
  }

  detail::Cluster cluster;
  detail::MemoryPool pool{kPoolBytes, 1, 64 * detail::kMiB};
  detail::RunMetrics metrics;

 private:
  detail::TaskReport usual_report(detail::TaskId id, int rank) {
    detail::TaskReport report{.id = id, .rank = rank, .run_ns = kTaskNs + random_() % (kTaskNs / 10)};
    const std::uint64_t bytes = kTaskBytes + random_() % (kTaskBytes / 10);
    report.metrics.tasks = 1;
    report.metrics.shuffle_bytes_written = bytes;
    (id.stage == 0 ? report.metrics.input_bytes : report.metrics.remote_bytes_read) = bytes;
    const auto peer = static_cast<int>(random_() % free_ns_.size());
    if (id.stage != 0) report.profile.fetches.add(id.stage - 1, peer, static_cast<int>(free_ns_.size()), bytes);
    return report;
  }

  std::vector<std::uint64_t> free_ns_;
  std::vector<std::uint64_t> ends_ns_;
  std::mt19937_64 random_{1};
};

inline void fail_if(bool fails, detail::TaskReport& report) {
  if (fails) report.failure.kind = detail::TaskFailure::Kind::kTransient;
}

/// What `write` gives its sink.
inline std::string text_from(const std::function<void(const detail::TextSink&)>& write) {
  std::string text;
  write([&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace faro::test
