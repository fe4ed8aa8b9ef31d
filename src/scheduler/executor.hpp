#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "memory/memory_pool.hpp"
#include "net/endpoint.hpp"
#include "scheduler/stage.hpp"
#include "shuffle/map_output_tracker.hpp"

namespace faro::detail {

/// A rank's task threads. It runs the tasks that the driver launches, and reports on each, whatever its fate.
class Executor {
 public:
  struct Means {
    MemoryPool& pool;
    Scratch& scratch;
    MapOutputTracker& tracker;
    SpillLimits limits;
    int threads = 1;
  };

  /// Lets the driver launch a stage's tasks here for as long as it lives. For the loop thread.
  class Offer {
   public:
    Offer(Executor& executor, StageId id, const Stage& stage);
    Offer(const Offer&) = delete;
    Offer& operator=(const Offer&) = delete;
    /// Tasks are still running only if the endpoint broke. It cancels them and waits, since they use the stage.
    ~Offer();

   private:
    Executor& executor_;
    StageId id_;
  };

  Executor(Endpoint& endpoint, const Means& means);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

 private:
  struct Work {
    TaskId id;
    const Stage* stage = nullptr;
  };

  void launch(const LaunchTask& task);
  void cancel();
  void serve(int thread);
  [[nodiscard]] TaskReport run(const Work& work, int thread);
  void stop();

  Endpoint& endpoint_;
  const Means means_;
  const Clock::time_point start_ = Clock::now();
  std::map<StageId, const Stage*> offered_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  std::condition_variable queue_changed_;
  std::condition_variable idle_;
  std::deque<Work> queue_;
  std::size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace faro::detail
