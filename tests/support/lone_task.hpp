#pragma once

#include <atomic>
#include <cstddef>

#include "base/sizes.hpp"
#include "sort/task_resources.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {

/// A task with a pool and a scratch directory of its own, for the layers below the scheduler.
struct LoneTask {
  explicit LoneTask(std::size_t pool_bytes = 32 * detail::kMiB,
                    detail::SpillLimits limits = {.frame_records = 10000, .merge_fan_in = 64},
                    detail::FileSystem& files = detail::posix_file_system())
      : scratch(files, {directory.path()}, false),
        pool(pool_bytes, 1, pool_bytes),
        resources{memory, scratch, metrics, limits, cancelled} {}

  TemporaryDirectory directory;
  detail::Scratch scratch;
  detail::MemoryPool pool;
  detail::TaskMemory memory{pool};
  Metrics metrics;
  std::atomic<bool> cancelled = false;
  detail::TaskResources resources;
};

}  // namespace faro::test
