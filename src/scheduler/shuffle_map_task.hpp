#pragma once

#include <functional>
#include <memory>

#include "scheduler/stage.hpp"
#include "shuffle/sort_shuffle_manager.hpp"

namespace faro::detail {

/// The body of a stage that writes a shuffle: it passes one partition's records through the handle's writer, and
/// commits the output.
struct ShuffleMapTask {
  const SortShuffleManager& manager;
  const ShuffleHandle& handle;
  std::function<void(TaskContext&, RecordSink&)> write_records;

  TaskOutput operator()(TaskContext& task) const {
    const std::unique_ptr<ShuffleWriter> writer = make_shuffle_writer(task, manager.store(), handle, task.id.partition);
    write_records(task, *writer);
    return {manager.commit(task, *writer), {}};
  }
};

}  // namespace faro::detail
