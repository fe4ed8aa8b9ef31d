#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/config.hpp"
#include "base/log.hpp"
#include "cluster/cluster.hpp"
#include "cluster/coordinator.hpp"
#include "net/endpoint.hpp"
#include "scheduler/checkpoint.hpp"
#include "scheduler/stage_table.hpp"
#include "shuffle/map_output_tracker.hpp"

namespace faro::detail {

/// Runs stages to their end, through failed tasks and lost map outputs. For the driver's loop thread.
///
/// When an output is lost, nothing more is launched until the running tasks have ended, so no task ever reads parts of
/// two attempts' outputs. Then the missing map tasks run, which may find their own inputs lost, and so on back.
class TaskScheduler {
 public:
  /// Called for each task that succeeds, after the stage's own on_report, and for each that will be tried again.
  using OnAttempt = std::function<void(const Stage&, const TaskReport&, int finished_tasks)>;

  struct Dependencies {
    const Config& config;
    const Log& log;
    const Coordinator& coordinator;
    const Cluster& cluster;
    const StageTable& stages;
    MapOutputTracker& tracker;
    /// Null without one.
    Checkpoint* checkpoint = nullptr;
    OnAttempt on_attempt;
    std::function<Clock::time_point()> now = Clock::now;
  };

  TaskScheduler(Endpoint& endpoint, Dependencies dependencies);

  /// Runs every task of `main`. A `follower` has as many tasks, which run on the driver one at a time and in order,
  /// each once the main task of its number has finished.
  ///
  /// A failure that is final cancels the rest. It is thrown only when no task is running anywhere.
  void run(NumberedStage main, NumberedStage follower = {});

 private:
  friend class StageRun;

  /// The message of a task that missed each map output, by shuffle and map.
  using Losses = std::map<ShuffleId, std::map<int, std::string>>;

  /// What has gone wrong in one call of run(), and has been got past so far.
  struct Faults {
    std::map<std::pair<StageId, int>, int> counted_failures;
    std::map<std::pair<ShuffleId, int>, int> losses;
    int count = 0;
    std::string first;
  };

  void note_fault(const std::string& message);
  void recompute(const Losses& losses);
  /// Has the owners of `damaged` remove them. Returns them, with whatever else of the shuffle those ranks have lost.
  [[nodiscard]] std::vector<int> audit(ShuffleId shuffle, const std::map<int, std::string>& damaged);

  Endpoint& endpoint_;
  const Dependencies dependencies_;
  std::deque<TaskReport> reports_;
  Faults faults_;
  /// Only for tasks that have had more than one attempt, by stage and partition. A lineage's outlast a call of run().
  std::map<std::pair<StageId, int>, int> earlier_attempts_;
};

}  // namespace faro::detail
