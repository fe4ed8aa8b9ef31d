#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/metrics.hpp"
#include "cluster/cluster.hpp"
#include "report/task_log.hpp"
#include "scheduler/stage.hpp"

namespace faro::detail {

/// What the driver learns from the tasks of a context. Its size is bounded: past the limits on stages, inputs and task
/// rows it keeps only sums. Times count from `start`. For the driver's loop thread.
class RunMetrics {
 public:
  /// Summed over attempts. Those that failed add their time, but not their counters.
  struct Work {
    std::uint64_t task_ns = 0;
    std::uint64_t cpu_ns = 0;
    std::uint64_t failed_attempts = 0;
    Metrics totals;

    void add(const TaskReport& report);
  };

  struct StageRecord {
    std::string name;
    int tasks = 0;
    std::optional<ShuffleId> writes;
    std::set<ShuffleId> reads;
    std::uint64_t start_ns = std::numeric_limits<std::uint64_t>::max();
    /// When each task had first succeeded. One that runs again later does not move it.
    std::uint64_t end_ns = 0;
    Work work;
  };

  struct RankRecord {
    Work work;
    std::uint64_t peak_resident_bytes = 0;
    /// When the rank's clock began. No report arrives before its task has ended, so the least estimate is the best.
    std::uint64_t epoch_ns = std::numeric_limits<std::uint64_t>::max();
  };

  struct Input {
    std::string name;
    std::uint64_t size_bytes = 0;
  };

  struct Details {
    std::vector<Input> inputs;
    std::map<StageId, StageRecord> stages;
    std::vector<RankRecord> ranks;
    /// Bytes by the group of the rank that held them, then by that of the rank that read them. See FetchTally.
    std::vector<std::vector<std::uint64_t>> traffic;
    std::uint64_t omitted_inputs = 0;
    std::uint64_t omitted_tasks = 0;
  };

  explicit RunMetrics(Clock::time_point start = Clock::now()) : start_(start) {}

  /// Until this is called, it keeps only the totals. `pool` must outlive it.
  void keep_details(const Cluster& cluster, MemoryPool& pool);

  /// For every attempt, whether it failed or not.
  void add(const Stage& stage, const TaskReport& report);
  void add_input(const std::string& name, std::uint64_t size_bytes);
  void set_peak_resident_bytes(const std::vector<std::uint64_t>& by_rank);

  [[nodiscard]] const Metrics& totals() const { return work_.totals; }
  [[nodiscard]] const Work& work() const { return work_; }
  [[nodiscard]] const Details& details() const { return details_; }
  [[nodiscard]] std::uint64_t elapsed_ns() const { return nanoseconds_since(start_); }
  /// In the order that they ended, with every rank's times on the driver's clock.
  void for_each_task(const TaskVisitor& visit) const;

 private:
  void add_to_rank(const TaskReport& report, std::uint64_t now_ns);
  [[nodiscard]] bool add_to_stage(const Stage& stage, const TaskReport& report, std::uint64_t now_ns);

  const Clock::time_point start_;
  Work work_;
  Details details_;
  std::optional<TaskLog> tasks_;
};

}  // namespace faro::detail
