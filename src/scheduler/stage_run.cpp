#include "scheduler/stage_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/sizes.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

using Kind = TaskFailure::Kind;

constexpr std::chrono::milliseconds kStragglerInterval{100};

std::string name_in_checkpoint(const Stage& stage) {
  return stage.shuffle && stage.saved_as.empty() ? fmt::format("shuffle {}", *stage.shuffle) : stage.saved_as;
}

}  // namespace

StageRun::StageRun(TaskScheduler& scheduler, NumberedStage main, NumberedStage follower)
    : scheduler_(scheduler),
      dependencies_(scheduler.dependencies_),
      main_(main),
      follower_(follower),
      saved_as_(dependencies_.checkpoint != nullptr ? name_in_checkpoint(*main.stage) : ""),
      total_threads_(static_cast<std::size_t>(dependencies_.cluster.total_threads())),
      queue_(*main.stage, scheduler.endpoint_.size()),
      speculates_(allows_speculation()),
      running_on_rank_(dependencies_.cluster.ranks.size()),
      finished_(static_cast<std::size_t>(main.stage->tasks)) {}

void StageRun::run_all() {
  if (!saved_as_.empty()) resume_saved_tasks();
  for (int partition = 0; partition < main_.stage->tasks; ++partition) {
    if (!finished_[static_cast<std::size_t>(partition)]) queue_.add(partition);
  }
  run_queued();
}

void StageRun::run_again(const std::vector<int>& partitions) {
  is_recomputation_ = true;
  finished_count_ = main_.stage->tasks - static_cast<int>(partitions.size());
  for (const int partition : partitions) queue_.add(partition);
  run_queued();
}

void StageRun::resume_saved_tasks() {
  const Stage& stage = *main_.stage;
  dependencies_.checkpoint->require_same("size of " + saved_as_, {fmt::format("{} tasks", stage.tasks)});
  for (int partition = 0; partition < stage.tasks; ++partition) {
    std::optional<TaskReport> report = dependencies_.checkpoint->take_task(saved_as_, partition);
    if (!report) continue;
    if (stage.shuffle) {
      report->id = {main_.id, partition};
      report->metrics.resumed_tasks = 1;
      record(stage, *report);
    } else {
      saved_results_[partition] = std::move(report->output.result);
    }
  }
}

void StageRun::run_queued() {
  while (true) {
    launch_everywhere();
    await_running();
    if (failure_) throw Error(failure_->message, failure_->kind);
    if (losses_.empty()) return;
    scheduler_.recompute(std::exchange(losses_, {}));
  }
}

void StageRun::await_running() {
  std::deque<TaskReport>& reports = scheduler_.reports_;
  const auto should_abort = [this] { return !failure_ && !dependencies_.coordinator.abort_reason().empty(); };
  while (!running_.empty()) {
    scheduler_.endpoint_.run_until([&] { return !reports.empty() || should_abort() || should_look_for_stragglers(); });
    if (should_abort()) fail_with({kCancelled, dependencies_.coordinator.abort_reason()});
    for (; !reports.empty(); reports.pop_front()) take(reports.front());
    if (should_look_for_stragglers()) speculate();
  }
}

bool StageRun::has_room(int rank) const {
  // While there is plenty left, one more waits on each other rank, to hide the trip to the driver and back.
  const bool queue_one = rank != kDriverRank && queue_.size() > 2 * total_threads_;
  const auto index = static_cast<std::size_t>(rank);
  return running_on_rank_[index] < dependencies_.cluster.ranks[index].threads + (queue_one ? 1 : 0);
}

/// A round at a time, so that a few tasks spread over the ranks, and no rank steals what its owner could start.
void StageRun::launch_everywhere() {
  launch_follower();
  for (bool any = true; any;) {
    any = false;
    for (int rank = 0; rank < scheduler_.endpoint_.size(); ++rank) any |= launch_main_task(rank);
  }
}

bool StageRun::launch_main_task(int rank) {
  const std::optional<int> partition = may_launch() && has_room(rank) ? queue_.take(rank) : std::nullopt;
  if (partition) launch(rank, main_.id, *partition);
  return partition.has_value();
}

void StageRun::launch_follower() {
  const auto next = static_cast<std::size_t>(followed_);
  if (follower_.stage == nullptr || next == finished_.size() || !finished_[next]) return;
  if (may_launch() && has_room(kDriverRank) && !running_.contains({follower_.id, followed_})) {
    launch(kDriverRank, follower_.id, followed_);
  }
}

StageRun::Attempt& StageRun::launch(int rank, StageId stage, int partition) {
  const auto earlier = scheduler_.earlier_attempts_.find({stage, partition});
  LaunchTask task{{stage, partition, earlier != scheduler_.earlier_attempts_.end() ? earlier->second : 0},
                  dependencies_.tracker.epoch()};
  task.finished_before = follower_.stage != nullptr ? followed_ : first_unfinished_;
  if (auto saved = saved_results_.extract(partition)) task.saved_result = std::move(saved.mapped());
  scheduler_.endpoint_.send(rank, MessageType::kLaunchTask, encode(task));
  ++running_on_rank_[static_cast<std::size_t>(rank)];
  return running_.emplace(TaskKey(stage, partition), Attempt{task.id.attempt, rank, dependencies_.now()})->second;
}

void StageRun::cancel(TaskKey task, const Attempt& attempt) {
  scheduler_.endpoint_.send(attempt.rank, MessageType::kCancelTask,
                            encode(TaskId{task.first, task.second, attempt.number}));
}

bool StageRun::allows_speculation() const {
  const Speculation setting = dependencies_.config.speculation;
  // Two attempts would write the same files in a checkpoint's directory.
  const bool shares_files = main_.stage->shuffle && dependencies_.checkpoint != nullptr;
  return scheduler_.endpoint_.size() > 1 && !shares_files &&
         (setting == Speculation::kAll || (setting == Speculation::kWithoutUserCode && !main_.stage->runs_user_code));
}

bool StageRun::should_look_for_stragglers() const {
  return speculates_ && may_launch() && queue_.size() == 0 && 2 * finished_count_ >= main_.stage->tasks &&
         dependencies_.now() >= next_look_;
}

void StageRun::speculate() {
  const Clock::time_point now = dependencies_.now();
  next_look_ = now + kStragglerInterval;
  stragglers_.update();
  const Stage& stage = *main_.stage;
  // launch() inserts into `running_`, which leaves its iterators valid.
  for (auto& [task, attempt] : running_) {
    if (task.first != main_.id || attempt.is_speculative || attempt.is_duplicated ||
        !stragglers_.is_slow(now - attempt.start, 0))
      continue;
    const Placement placement = placement_of(task.second);
    if (placement.pinned || !stragglers_.is_slow(now - attempt.start, placement.size_bytes) ||
        (stage.can_repeat && !stage.can_repeat(task.second)))
      continue;
    const std::optional<int> rank = idle_rank(attempt.rank);
    if (!rank) continue;
    dependencies_.log.write(LogLevel::kInfo, "stage {}, task {} is slow on rank {}, so rank {} tries it too",
                            task.first, task.second, attempt.rank, *rank);
    attempt.is_duplicated = true;
    ++scheduler_.earlier_attempts_[task];
    launch(*rank, task.first, task.second).is_speculative = true;
  }
}

std::optional<int> StageRun::idle_rank(int slow_rank) const {
  const std::vector<RankBudget>& ranks = dependencies_.cluster.ranks;
  const auto slow = static_cast<std::size_t>(slow_rank);
  std::optional<int> on_same_host;
  for (std::size_t step = 1; step < ranks.size(); ++step) {
    const std::size_t rank = (slow + step) % ranks.size();
    if (running_on_rank_[rank] >= ranks[rank].threads) continue;
    if (ranks[rank].host != ranks[slow].host) return static_cast<int>(rank);
    on_same_host = static_cast<int>(rank);
  }
  return on_same_host;
}

Placement StageRun::placement_of(int partition) const {
  return main_.stage->place ? main_.stage->place(partition) : Placement{};
}

void StageRun::take(TaskReport& report) {
  const TaskKey task(report.id.stage, report.id.partition);
  const auto [first, end] = running_.equal_range(task);
  const auto running =
      std::find_if(first, end, [&](const auto& entry) { return entry.second.number == report.id.attempt; });
  if (running == end) return;
  const Attempt attempt = running_.extract(running).mapped();
  --running_on_rank_[static_cast<std::size_t>(report.rank)];
  // A second attempt that fails must not cost the first anything.
  if (attempt.has_lost || (attempt.is_speculative && report.has_failed() && running_.contains(task)))
    return launch_everywhere();

  const Stage& stage = report.id.stage == main_.id ? *main_.stage : *follower_.stage;
  if (report.has_failed()) {
    if (!failure_) take_failure(stage, report);
    return launch_everywhere();
  }
  if (const auto other = running_.find(task); other != running_.end()) {
    other->second.has_lost = true;
    cancel(task, other->second);
  }
  if (speculates_ && &stage == main_.stage)
    stragglers_.add_finished(report.run_ns, placement_of(task.second).size_bytes);
  report.metrics.speculative_tasks = attempt.is_speculative ? 1 : 0;
  try {
    take_success(stage, report);
  } catch (...) {
    if (!failure_) fail_with(with_place(current_failure(), stage, report));
  }
  launch_follower();
  while (launch_main_task(report.rank)) {
  }
}

void StageRun::take_success(const Stage& stage, TaskReport& report) {
  if (is_recomputation_) {
    // Its records were counted the first time.
    report.metrics.records_in = report.metrics.records_out = report.metrics.records_skipped = 0;
    report.metrics.empty_rows_skipped = report.metrics.headers_skipped = report.metrics.comments_skipped = 0;
    report.metrics.recomputed_map_tasks = 1;
    if (!dependencies_.tracker.is_as_before(*stage.shuffle, report.id.partition, report.output.status)) {
      if (dependencies_.checkpoint != nullptr) dependencies_.checkpoint->spoil();
      fail(kUserCode,
           "a map task's output was lost, and the task gave other records when it ran again. To recover, a job's "
           "functions and commands must give the same result every time");
    }
  }
  // Even a job that is ending keeps what was finished.
  if (&stage == main_.stage && !saved_as_.empty() && !is_recomputation_)
    dependencies_.checkpoint->save_task(saved_as_, report);
  if (!failure_) record(stage, report);
}

void StageRun::record(const Stage& stage, TaskReport& report) {
  if (stage.shuffle) {
    dependencies_.tracker.register_map_output(*stage.shuffle, report.id.partition, std::move(report.output.status));
  }
  if (stage.on_report) stage.on_report(report);
  if (&stage == main_.stage) {
    finished_[static_cast<std::size_t>(report.id.partition)] = true;
    written_bytes_ += bytes_written(report.metrics);
  }
  while (first_unfinished_ < main_.stage->tasks && finished_[static_cast<std::size_t>(first_unfinished_)])
    ++first_unfinished_;
  dependencies_.on_attempt(stage, report, &stage == main_.stage ? ++finished_count_ : ++followed_);
}

void StageRun::take_failure(const Stage& stage, const TaskReport& report) {
  const TaskFailure& failure = report.failure;
  const std::pair task(report.id.stage, report.id.partition);
  const bool counts = failure.kind == Kind::kTransient || failure.kind == Kind::kNoRoom;
  const int failures = counts ? ++scheduler_.faults_.counted_failures[task] : 0;
  if (failure.kind == Kind::kFinal || (failures >= dependencies_.config.task_attempts && !running_.contains(task)) ||
      (stage.can_repeat && !stage.can_repeat(report.id.partition))) {
    Failure cause = failure.cause;
    if (failure.kind == Kind::kNoRoom) cause.message += room_needed();
    if (failures > 1) cause.message += fmt::format("; tried {} times", failures);
    return fail_with(with_place(std::move(cause), stage, report));
  }

  const std::string message = with_place(failure.cause, stage, report).message;
  scheduler_.note_fault(message);
  dependencies_.on_attempt(stage, report, &stage == main_.stage ? finished_count_ : followed_);
  ++scheduler_.earlier_attempts_[task];
  if (failure.kind == Kind::kLostInput) losses_[failure.lost_input.shuffle].emplace(failure.lost_input.map, message);
  if (&stage == main_.stage && !running_.contains(task))
    queue_.add(report.id.partition, counts ? rank_after(report.rank) : Placement::kAnyRank);
}

/// Keys and the caller's steps may make far more than was planned for, which the finished tasks show.
std::string StageRun::room_needed() const {
  const Stage& stage = *main_.stage;
  const std::uint64_t task_bytes = written_bytes_ / static_cast<std::uint64_t>(std::max(finished_count_, 1));
  const std::uint64_t own = std::max(stage.written_bytes, task_bytes * static_cast<std::uint64_t>(stage.tasks));
  if (own == 0) return "";
  const std::uint64_t earlier = dependencies_.tracker.bytes_besides(stage.shuffle);
  return fmt::format("; the job needs about {} there for this stage, over all hosts{}", describe_size(own),
                     earlier == 0 ? "" : ", besides the " + describe_size(earlier) + " that earlier stages stored");
}

/// The next rank on another host, or else simply the next.
int StageRun::rank_after(int rank) const {
  const std::vector<RankBudget>& ranks = dependencies_.cluster.ranks;
  const auto from = static_cast<std::size_t>(rank);
  std::size_t step = 1;
  while (step < ranks.size() && ranks[(from + step) % ranks.size()].host == ranks[from].host) ++step;
  return static_cast<int>((from + (step < ranks.size() ? step : 1)) % ranks.size());
}

/// The stage and the task help to find a fault in code. The rank helps to find a bad disk or a full host.
Failure StageRun::with_place(Failure failure, const Stage& stage, const TaskReport& report) const {
  const std::vector<RankBudget>& ranks = dependencies_.cluster.ranks;
  std::vector<std::string> place;
  if (failure.kind == kUserCode || failure.kind == kInternal) {
    place.push_back(fmt::format("stage {}, {}; task {}", report.id.stage, stage.name, report.id.partition));
  }
  if (failure.depends_on_rank() && ranks.size() > 1) {
    place.push_back(fmt::format("rank {} on {}", report.rank, ranks[static_cast<std::size_t>(report.rank)].host));
  }
  if (!place.empty()) failure.message += fmt::format(" ({})", fmt::join(place, "; "));
  return failure;
}

void StageRun::fail_with(Failure failure) {
  failure_ = std::move(failure);
  for (const auto& [task, attempt] : running_) cancel(task, attempt);
}

}  // namespace faro::detail
