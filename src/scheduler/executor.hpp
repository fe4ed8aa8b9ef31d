#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "memory/memory_pool.hpp"
#include "net/endpoint.hpp"
#include "scheduler/stage_table.hpp"
#include "shuffle/index_shuffle_block_resolver.hpp"
#include "shuffle/map_output_tracker.hpp"

namespace faro::detail {

/// A rank's task threads. It runs the tasks that the driver launches, and reports on each, whatever its fate.
class Executor {
 public:
  struct Means {
    MemoryPool& pool;
    Scratch& scratch;
    MapOutputTracker& tracker;
    IndexShuffleBlockResolver& resolver;
    const StageTable& stages;
    SpillLimits limits;
    int threads = 1;
  };

  Executor(Endpoint& endpoint, const Means& means);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Cancels what is running, and waits for it. Tasks outlast their stage only if the endpoint broke.
  void drain();

 private:
  void launch(LaunchTask task);
  void cancel();
  void serve(int thread);
  [[nodiscard]] TaskReport run(const LaunchTask& work, int thread);
  /// For the exception that is being handled.
  [[nodiscard]] TaskFailure classify_failure() const;
  void stop();

  Endpoint& endpoint_;
  const Means means_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<bool> cancelled_ = false;
  int unreported_ = 0;  // The loop thread's.

  std::mutex mutex_;
  std::condition_variable queue_changed_;
  std::condition_variable idle_;
  std::deque<LaunchTask> queue_;
  std::size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace faro::detail
