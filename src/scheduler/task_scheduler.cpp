#include "scheduler/task_scheduler.hpp"

#include <optional>
#include <utility>

#include "net/message.hpp"
#include "scheduler/task_queue.hpp"

namespace faro::detail {

/// The state of one call of run().
class TaskScheduler::Run {
 public:
  Run(TaskScheduler& scheduler, NumberedStage main, NumberedStage follower)
      : scheduler_(scheduler),
        main_(main),
        follower_(follower),
        queue_(*main.stage, scheduler.endpoint_.size()),
        total_threads_(static_cast<std::size_t>(scheduler.cluster_.total_threads())),
        launched_(scheduler.cluster_.ranks.size()),
        finished_(static_cast<std::size_t>(main.stage->tasks)) {}

  void to_end() {
    launch_first_tasks();
    while (running_ != 0) {
      scheduler_.endpoint_.run_until([this] { return !scheduler_.reports_.empty() || should_abort(); });
      if (should_abort()) fail_with(scheduler_.coordinator_.abort_reason());
      for (; !scheduler_.reports_.empty(); scheduler_.reports_.pop_front()) take(scheduler_.reports_.front());
    }
    if (failure_) throw Error(*failure_);
  }

 private:
  [[nodiscard]] bool should_abort() const { return !failure_ && !scheduler_.coordinator_.abort_reason().empty(); }

  /// A round at a time, so that a few tasks spread over the ranks, and no rank steals what its owner could start.
  void launch_first_tasks() {
    for (bool any = true; any;) {
      any = false;
      for (int rank = 0; rank < scheduler_.endpoint_.size(); ++rank) any |= launch_main_task(rank);
    }
  }

  [[nodiscard]] bool has_room(int rank) const {
    // While there is plenty left, one more waits on each other rank, to hide the trip to the driver and back.
    const bool queue_one = rank != kDriverRank && queue_.size() > 2 * total_threads_;
    const auto index = static_cast<std::size_t>(rank);
    return launched_[index] < scheduler_.cluster_.ranks[index].threads + (queue_one ? 1 : 0);
  }

  bool launch_main_task(int rank) {
    const std::optional<int> partition = has_room(rank) ? queue_.take(rank) : std::nullopt;
    if (partition) launch(rank, {main_.id, *partition, 0});
    return partition.has_value();
  }

  void launch_follower() {
    const auto next = static_cast<std::size_t>(followed_);
    if (follower_.stage == nullptr || following_ || next == finished_.size() || !finished_[next]) return;
    following_ = has_room(kDriverRank);
    if (following_) launch(kDriverRank, {follower_.id, followed_, 0});
  }

  void launch(int rank, TaskId id) {
    scheduler_.endpoint_.send(rank, MessageType::kLaunchTask, encode(LaunchTask{id, scheduler_.tracker_.epoch()}));
    ++launched_[static_cast<std::size_t>(rank)];
    ++running_;
  }

  void take(TaskReport& report) {
    --launched_[static_cast<std::size_t>(report.rank)];
    --running_;
    if (failure_) return;
    const Stage& stage = report.id.stage == main_.id ? *main_.stage : *follower_.stage;
    try {
      if (report.failed) throw Error(report.error);
      record_success(stage, report);
    } catch (...) {
      return fail_with(fmt::format("{} (stage {}, {}; task {}; rank {} on {})", current_error_message(),
                                   report.id.stage, stage.name, report.id.partition, report.rank,
                                   scheduler_.cluster_.ranks[static_cast<std::size_t>(report.rank)].host));
    }
    launch_follower();
    while (launch_main_task(report.rank)) {
    }
  }

  void record_success(const Stage& stage, TaskReport& report) {
    if (stage.shuffle)
      scheduler_.tracker_.register_map_output(*stage.shuffle, report.id.partition, std::move(report.output.status));
    if (stage.on_report) stage.on_report(report);
    if (&stage == main_.stage) {
      finished_[static_cast<std::size_t>(report.id.partition)] = true;
      scheduler_.observer_(stage, report, ++finished_count_);
    } else {
      following_ = false;
      scheduler_.observer_(stage, report, ++followed_);
    }
  }

  void fail_with(std::string message) {
    failure_ = std::move(message);
    for (int rank = 0; rank < scheduler_.endpoint_.size(); ++rank) {
      if (launched_[static_cast<std::size_t>(rank)] != 0)
        scheduler_.endpoint_.send(rank, MessageType::kCancelTasks, {});
    }
  }

  TaskScheduler& scheduler_;
  const NumberedStage main_;
  const NumberedStage follower_;
  TaskQueue queue_;
  const std::size_t total_threads_;
  std::vector<int> launched_;
  std::size_t running_ = 0;
  std::vector<bool> finished_;
  int finished_count_ = 0;
  int followed_ = 0;
  bool following_ = false;
  std::optional<std::string> failure_;
};

TaskScheduler::TaskScheduler(Endpoint& endpoint, const Coordinator& coordinator, const Cluster& cluster,
                             MapOutputTracker& tracker, Observer observer)
    : endpoint_(endpoint),
      coordinator_(coordinator),
      cluster_(cluster),
      tracker_(tracker),
      observer_(std::move(observer)) {
  endpoint.handle(MessageType::kTaskReport,
                  [this](int, std::string body) { reports_.push_back(decode<TaskReport>(std::move(body))); });
}

void TaskScheduler::run(NumberedStage main, NumberedStage follower) {
  Run run(*this, main, follower);
  run.to_end();
}

}  // namespace faro::detail
