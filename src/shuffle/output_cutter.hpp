#pragma once

#include <future>
#include <mutex>

#include "shuffle/index_shuffle_block_resolver.hpp"

namespace faro::detail {

/// Cuts this rank's outputs of a shuffle short, on a thread of its own: freeing blocks that have reached the disk may
/// take seconds, which a task need not wait for. Cuts that are asked for meanwhile become one. Thread-safe.
class OutputCutter {
 public:
  /// The outputs have `partitions`, and are cut by no fewer than `step` at a time.
  OutputCutter(IndexShuffleBlockResolver& resolver, ShuffleId shuffle, int partitions, int step)
      : resolver_(resolver), shuffle_(shuffle), step_(step), kept_(partitions) {}

  /// Only the first `partitions` will be read again.
  void keep(int partitions);
  /// Waits for the cuts that have been asked for.
  void wait();

 private:
  void cut();

  IndexShuffleBlockResolver& resolver_;
  const ShuffleId shuffle_;
  const int step_;

  std::mutex mutex_;
  int kept_;
  bool is_cutting_ = false;
  /// Last, since its destructor waits for the thread.
  std::shared_future<void> cutting_;
};

}  // namespace faro::detail
