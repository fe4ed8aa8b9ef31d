#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "net/endpoint.hpp"
#include "scheduler/cluster.hpp"
#include "scheduler/coordinator.hpp"
#include "scheduler/stage.hpp"
#include "shuffle/map_output_tracker.hpp"

namespace faro::detail {

/// A stage with its number.
struct NumberedStage {
  StageId id = 0;
  const Stage* stage = nullptr;
};

/// Hands tasks to the free threads of every rank, from the driver's loop thread.
class TaskScheduler {
 public:
  /// Called for each task that succeeds, after the stage's own on_report.
  using Observer = std::function<void(const Stage&, const TaskReport&, int finished_tasks)>;

  TaskScheduler(Endpoint& endpoint, const Coordinator& coordinator, const Cluster& cluster, MapOutputTracker& tracker,
                Observer observer);

  /// Runs every task of `main`. A `follower` has as many tasks, which run on the driver one at a time and in order,
  /// each once the main task of its number has finished.
  ///
  /// The first failure cancels the rest. It is thrown only when no task is running anywhere.
  void run(NumberedStage main, NumberedStage follower);

 private:
  class Run;

  Endpoint& endpoint_;
  const Coordinator& coordinator_;
  const Cluster& cluster_;
  MapOutputTracker& tracker_;
  const Observer observer_;
  std::deque<TaskReport> reports_;
};

}  // namespace faro::detail
