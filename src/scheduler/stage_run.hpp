#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/straggler_detector.hpp"
#include "scheduler/task_queue.hpp"
#include "scheduler/task_scheduler.hpp"

namespace faro::detail {

/// Hands one stage's tasks to the free threads of every rank, and tries again those that fail.
///
/// Once none is left to hand out, a slow task gets a second attempt on another rank. The first to succeed counts, and
/// the other is cancelled.
class StageRun {
 public:
  StageRun(TaskScheduler& scheduler, NumberedStage main, NumberedStage follower);

  /// Runs every task that a checkpoint does not have.
  void run_all();
  /// Runs the tasks of a lineage whose outputs were lost.
  void run_again(const std::vector<int>& partitions);

 private:
  /// A stage and a partition.
  using TaskKey = std::pair<StageId, int>;

  struct Attempt {
    int number = 0;
    int rank = 0;
    Clock::time_point start;
    /// Whether it is a second attempt, and whether it has been given one.
    bool is_speculative = false;
    bool is_duplicated = false;
    /// Its report will be ignored, since the other attempt has won.
    bool has_lost = false;
  };

  void resume_saved_tasks();
  void run_queued();
  void await_running();

  [[nodiscard]] bool may_launch() const { return !failure_ && losses_.empty(); }
  [[nodiscard]] bool has_room(int rank) const;
  void launch_everywhere();
  bool launch_main_task(int rank);
  void launch_follower();
  Attempt& launch(int rank, StageId stage, int partition);
  void cancel(TaskKey task, const Attempt& attempt);

  [[nodiscard]] bool allows_speculation() const;
  [[nodiscard]] bool should_look_for_stragglers() const;
  void speculate();
  /// A rank other than `slow_rank` that has a thread to spare, on another host if there is one.
  [[nodiscard]] std::optional<int> idle_rank(int slow_rank) const;
  [[nodiscard]] Placement placement_of(int partition) const;

  void take(TaskReport& report);
  void take_success(const Stage& stage, TaskReport& report);
  void take_failure(const Stage& stage, const TaskReport& report);
  void record(const Stage& stage, TaskReport& report);
  [[nodiscard]] std::string room_needed() const;
  [[nodiscard]] int rank_after(int rank) const;
  [[nodiscard]] Failure with_place(Failure failure, const Stage& stage, const TaskReport& report) const;
  void fail_with(Failure failure);

  TaskScheduler& scheduler_;
  const TaskScheduler::Dependencies& dependencies_;
  const NumberedStage main_;
  const NumberedStage follower_;
  /// The main stage's name in the checkpoint. Empty if it is not kept.
  const std::string saved_as_;
  const std::size_t total_threads_;
  bool is_recomputation_ = false;

  TaskQueue queue_;
  std::map<int, std::string> saved_results_;
  std::multimap<TaskKey, Attempt> running_;
  const bool speculates_;
  StragglerDetector stragglers_;
  Clock::time_point next_look_;
  std::vector<int> running_on_rank_;
  std::vector<bool> finished_;
  /// The first of the main tasks that has not finished.
  int first_unfinished_ = 0;
  int finished_count_ = 0;
  /// By the main stage's finished tasks.
  std::uint64_t written_bytes_ = 0;
  int followed_ = 0;

  TaskScheduler::Losses losses_;
  std::optional<Failure> failure_;
};

}  // namespace faro::detail
