#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/ids.hpp"
#include "base/metrics.hpp"
#include "faro/detail/placement.hpp"
#include "shuffle/map_status.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail {

struct TaskId {
  StageId stage = 0;
  int partition = 0;
  int attempt = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& stage& partition& attempt;
  }
};

/// One attempt at a task, on the thread that runs it.
class TaskContext : public TaskResources {
 public:
  TaskContext(const TaskResources& resources, TaskId id) : TaskResources(resources), id(id) {}

  const TaskId id;
};

struct TaskOutput {
  /// From a ShuffleMapTask.
  MapStatus status;
  /// Bytes for the driver.
  std::string result;
};

/// Where and when an attempt ran, for the report.
struct TaskProfile {
  int thread = 0;
  /// Since the start of the rank's executor.
  std::uint64_t start_ns = 0;
  std::uint64_t cpu_ns = 0;
  FetchTally fetches;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& thread& start_ns& cpu_ns& fetches;
  }
};

struct TaskReport {
  TaskId id;
  int rank = 0;
  bool failed = false;
  std::string error;
  TaskOutput output;
  Metrics metrics;
  std::uint64_t run_ns = 0;
  TaskProfile profile;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& id& rank& failed& error& output.status& output.result& metrics& run_ns& profile;
  }
};

/// Tasks that can run side by side. Every rank builds the same stage, so the driver sends only numbers.
struct Stage {
  std::string name;
  int tasks = 0;
  /// On a task thread of any rank.
  std::function<TaskOutput(TaskContext&)> run;
  /// If it is set, the tasks are ShuffleMapTasks, and their statuses are registered under it.
  std::optional<ShuffleId> shuffle = {};
  /// Without it, tasks go anywhere.
  std::function<Placement(int partition)> place = {};
  /// On the driver's loop thread, as each task succeeds.
  std::function<void(TaskReport&)> on_report = {};
  /// Whether it only glances at the inputs, so that a dry run goes on through it.
  bool runs_when_dry = false;
};

struct LaunchTask {
  TaskId id;
  std::uint64_t epoch = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& id& epoch;
  }
};

}  // namespace faro::detail
