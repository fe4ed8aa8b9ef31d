#include "scheduler/executor.hpp"

#include <utility>

#include "base/host.hpp"
#include "net/message.hpp"
#include "shuffle/fetch_failed.hpp"

namespace faro {
namespace {

/// Those of the task that this thread is running.
thread_local Metrics* running_metrics = nullptr;

}  // namespace

void count_skipped_record() {
  if (running_metrics != nullptr) ++running_metrics->records_skipped;
}

}  // namespace faro

namespace faro::detail {

Executor::Executor(Endpoint& endpoint, const Means& means) : endpoint_(endpoint), means_(means) {
  endpoint.handle(MessageType::kLaunchTask,
                  [this](int, std::string body) { launch(decode<LaunchTask>(std::move(body))); });
  endpoint.handle(MessageType::kCancelTasks, [this](int, const std::string&) { cancel(); });
  try {
    for (int thread = 0; thread < means.threads; ++thread) threads_.emplace_back([this, thread] { serve(thread); });
  } catch (...) {
    stop();
    throw;
  }
}

Executor::~Executor() { stop(); }

void Executor::drain() {
  cancelled_ = true;
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return unfinished_ == 0; });
  cancelled_ = false;
}

void Executor::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  queue_changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Executor::launch(LaunchTask task) {
  if (means_.tracker.update_epoch(task.epoch)) means_.resolver.close_files();
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(task));
    ++unfinished_;
  }
  queue_changed_.notify_one();
  endpoint_.set_occupied(++unreported_ >= means_.threads);
}

void Executor::cancel() {
  // The driver's message to itself may come after its last task has reported, and must not strike the next stage.
  const std::lock_guard lock(mutex_);
  if (unfinished_ != 0) cancelled_ = true;
}

void Executor::serve(int thread) {
  std::unique_lock lock(mutex_);
  while (true) {
    queue_changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    const LaunchTask work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    endpoint_.post([this, report = encode(run(work, thread))]() mutable {
      endpoint_.set_occupied(--unreported_ >= means_.threads);
      endpoint_.send(kDriverRank, MessageType::kTaskReport, std::move(report));
    });
    lock.lock();
    if (--unfinished_ == 0) idle_.notify_all();
  }
}

TaskReport Executor::run(const LaunchTask& work, int thread) {
  TaskReport report;
  report.id = work.id;
  report.rank = endpoint_.rank();
  report.profile = {thread, nanoseconds_since(start_)};
  const std::uint64_t cpu_before_ns = thread_cpu_ns();
  running_metrics = &report.metrics;
  try {
    TaskMemory memory(means_.pool);
    TaskContext task({memory, means_.scratch, report.metrics, means_.limits, cancelled_, &report.profile.fetches},
                     work.id, work.saved_result);
    const Stage* const stage = means_.stages.find(work.id.stage);
    ensure(stage != nullptr, "every rank has the stage of a task");
    task.must_repeat_order = stage->shuffle.has_value();
    task.neighbours = work.neighbours;
    task.throw_if_cancelled();
    if (stage->release_from) stage->release_from(work.finished_from);
    TaskOutput output = stage->run(task);
    check_body_size(output.result);
    report.output = std::move(output);
    report.metrics.tasks = 1;
    report.metrics.peak_task_memory_bytes = memory.peak_bytes();
  } catch (...) {
    report.failure = classify_failure();
  }
  running_metrics = nullptr;
  report.profile.cpu_ns = thread_cpu_ns() - cpu_before_ns;
  report.run_ns = nanoseconds_since(start_) - report.profile.start_ns;
  return report;
}

TaskFailure Executor::classify_failure() const {
  using Kind = TaskFailure::Kind;
  try {
    throw;
  } catch (const FetchFailed& error) {
    return {Kind::kLostInput, current_failure(), error.output()};
  } catch (const IoError& error) {
    if (means_.scratch.drop_directory_of(error)) return {Kind::kDroppedDirectory, current_failure()};
    return {error.is_lack_of_room() ? Kind::kNoRoom : Kind::kTransient, current_failure()};
  } catch (const CorruptData&) {
    return {Kind::kTransient, current_failure()};
  } catch (const TransientError&) {
    return {Kind::kTransient, current_failure()};
  } catch (...) {
    return {Kind::kFinal, current_failure()};
  }
}

}  // namespace faro::detail
