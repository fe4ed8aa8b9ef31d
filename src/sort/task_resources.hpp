#pragma once

#include <atomic>
#include <cstddef>
#include <limits>

#include "base/config.hpp"
#include "base/errors.hpp"
#include "base/fetch_tally.hpp"
#include "faro/metrics.hpp"
#include "memory/task_memory.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {

struct SpillLimits {
  int frame_records = 0;
  int merge_fan_in = 0;
  std::size_t force_records = std::numeric_limits<std::size_t>::max();
};

/// What a task lends to whatever holds records for it. It outlives them, and stays on the task's thread.
struct TaskResources {
  TaskMemory& memory;
  Scratch& scratch;
  Metrics& metrics;
  SpillLimits limits;
  /// Set from the thread that owns MPI.
  const std::atomic<bool>& cancelled;
  /// Null where no one is counting.
  FetchTally* fetches = nullptr;
  /// The task's output may be lost when some of it has been read. To give the same again, the order of its records
  /// must not depend on whether it spills.
  bool must_repeat_order = false;

  void throw_if_cancelled() const {
    if (cancelled.load(std::memory_order_relaxed)) throw TaskCancelled{};
  }
};

}  // namespace faro::detail
