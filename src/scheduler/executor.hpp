#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "memory/memory_pool.hpp"
#include "net/endpoint.hpp"
#include "scheduler/stage_table.hpp"
#include "shuffle/map_output_tracker.hpp"
#include "store/map_output_store.hpp"

namespace faro::detail {

/// A rank's task threads. It runs the tasks that the driver launches, and reports on each, whatever its fate.
class Executor {
 public:
  struct Dependencies {
    MemoryPool& pool;
    Scratch& scratch;
    MapOutputTracker& tracker;
    MapOutputStore& store;
    const StageTable& stages;
    SpillLimits limits;
    int threads = 1;
  };

  Executor(Endpoint& endpoint, const Dependencies& dependencies);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Cancels what is running, and waits for it. Tasks outlast their stage only if the endpoint broke.
  void drain();

 private:
  struct Attempt {
    explicit Attempt(LaunchTask task) : task(std::move(task)) {}

    const LaunchTask task;
    std::atomic<bool> is_cancelled = false;
  };

  void launch(LaunchTask task);
  void cancel(TaskId id);
  void serve(int thread);
  [[nodiscard]] TaskReport run(const Attempt& attempt, int thread);
  /// For the exception that is being handled.
  [[nodiscard]] TaskFailure classify_failure() const;
  void stop();

  Endpoint& endpoint_;
  const Dependencies dependencies_;
  const Clock::time_point start_ = Clock::now();
  int unreported_ = 0;  // The loop thread's.

  std::mutex mutex_;
  std::condition_variable queue_changed_;
  std::condition_variable idle_;
  std::list<Attempt> unfinished_;
  /// Those that no thread has taken yet.
  std::deque<std::list<Attempt>::iterator> queue_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace faro::detail
