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

Executor::Executor(Endpoint& endpoint, const Dependencies& dependencies)
    : endpoint_(endpoint), dependencies_(dependencies) {
  endpoint.handle(MessageType::kLaunchTask,
                  [this](int, std::string body) { launch(decode<LaunchTask>(std::move(body))); });
  endpoint.handle(MessageType::kCancelTask, [this](int, std::string body) { cancel(decode<TaskId>(std::move(body))); });
  try {
    for (int thread = 0; thread < dependencies.threads; ++thread)
      threads_.emplace_back([this, thread] { serve(thread); });
  } catch (...) {
    stop();
    throw;
  }
}

Executor::~Executor() { stop(); }

void Executor::drain() {
  std::unique_lock lock(mutex_);
  for (Attempt& attempt : unfinished_) attempt.is_cancelled = true;
  idle_.wait(lock, [this] { return unfinished_.empty(); });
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
  if (dependencies_.tracker.update_epoch(task.epoch)) dependencies_.store.reopen_shared();
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(unfinished_.emplace(unfinished_.end(), std::move(task)));
  }
  queue_changed_.notify_one();
  endpoint_.set_occupied(++unreported_ >= dependencies_.threads);
}

void Executor::cancel(TaskId id) {
  const std::lock_guard lock(mutex_);
  for (Attempt& attempt : unfinished_) {
    if (attempt.task.id == id) attempt.is_cancelled = true;
  }
}

void Executor::serve(int thread) {
  std::unique_lock lock(mutex_);
  while (true) {
    queue_changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    const auto attempt = queue_.front();
    queue_.pop_front();
    lock.unlock();
    endpoint_.post([this, report = encode(run(*attempt, thread))]() mutable {
      endpoint_.set_occupied(--unreported_ >= dependencies_.threads);
      endpoint_.send(kDriverRank, MessageType::kTaskReport, std::move(report));
    });
    lock.lock();
    unfinished_.erase(attempt);
    if (unfinished_.empty()) idle_.notify_all();
  }
}

TaskReport Executor::run(const Attempt& attempt, int thread) {
  const LaunchTask& work = attempt.task;
  TaskReport report;
  report.id = work.id;
  report.rank = endpoint_.rank();
  report.profile = {thread, nanoseconds_since(start_)};
  const std::uint64_t cpu_before_ns = thread_cpu_ns();
  running_metrics = &report.metrics;
  try {
    TaskMemory memory(dependencies_.pool);
    TaskContext task({memory, dependencies_.scratch, report.metrics, dependencies_.limits, attempt.is_cancelled,
                      &report.profile.fetches},
                     work.id, work.saved_result);
    const Stage* const stage = dependencies_.stages.find(work.id.stage);
    ensure(stage != nullptr, "every rank has the stage of a task");
    task.must_repeat_order = stage->shuffle.has_value();
    task.throw_if_cancelled();
    if (stage->release_before) stage->release_before(work.finished_before);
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
    if (dependencies_.scratch.drop_directory_of(error)) return {Kind::kDroppedDirectory, current_failure()};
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
