#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/errors.hpp"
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

  friend bool operator==(const TaskId&, const TaskId&) = default;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& stage& partition& attempt;
  }
};

/// One attempt at a task, on the thread that runs it.
class TaskContext : public TaskResources {
 public:
  TaskContext(const TaskResources& resources, TaskId id, std::string_view saved_result = {})
      : TaskResources(resources), id(id), saved_result(saved_result) {}

  const TaskId id;
  /// See Stage::saved_as.
  const std::string_view saved_result;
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

/// Why an attempt failed, which decides what the driver does next.
struct TaskFailure {
  enum class Kind : std::uint8_t {
    kNone,
    kFinal,
    /// Another attempt may succeed.
    kTransient,
    /// The same, and the disk is to blame.
    kNoRoom,
    /// Its scratch directory has been dropped, so this attempt does not count.
    kDroppedDirectory,
    /// `lost_input` must be computed again, and this attempt does not count.
    kLostInput,
  };

  Kind kind = Kind::kNone;
  Failure cause;
  MapOutputId lost_input;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& kind& cause& lost_input;
  }
};

struct TaskReport {
  TaskId id;
  int rank = 0;
  TaskFailure failure;
  TaskOutput output;
  Metrics metrics;
  std::uint64_t run_ns = 0;
  TaskProfile profile;

  [[nodiscard]] bool has_failed() const { return failure.kind != TaskFailure::Kind::kNone; }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& id& rank& failure& output.status& output.result& metrics& run_ns& profile;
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
  /// Whether a task may run a second time. Without it, every one may.
  std::function<bool(int partition)> can_repeat = {};
  /// About how much the tasks write between them, for the message about a full disk.
  std::uint64_t written_bytes = 0;
  /// A checkpoint keeps the tasks of a shuffle, and they do not run again. It keeps those of another stage if that has
  /// a name here. They do run again, and are given their earlier result to check. A shuffle's tasks are kept under its
  /// number, or under this name if there is one.
  std::string saved_as = {};
  /// Whether it only glances at the inputs, so that a dry run goes on through it.
  bool runs_when_dry = false;
  /// If not, a slow task may get a second attempt by default.
  bool runs_user_code = true;
  /// Called on each task's thread before it runs. The tasks before `end` have succeeded, and so have their followers.
  std::function<void(int end)> release_before = {};
};

/// A stage with its number.
struct NumberedStage {
  StageId id = 0;
  const Stage* stage = nullptr;
};

struct LaunchTask {
  TaskId id;
  std::uint64_t epoch = 0;
  std::string saved_result = {};
  /// For Stage::release_before.
  int finished_before = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& id& epoch& saved_result& finished_before;
  }
};

}  // namespace faro::detail
