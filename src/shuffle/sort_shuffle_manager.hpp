#pragma once

#include <cstddef>
#include <memory>

#include "base/config.hpp"
#include "base/log.hpp"
#include "shuffle/block_store_shuffle_reader.hpp"
#include "shuffle/shuffle_writer.hpp"

namespace faro::detail {

/// A rank's door to the shuffle: it chooses writers, commits what they write, and opens readers. Thread-safe.
class SortShuffleManager {
 public:
  /// `share_bytes` is the smallest fair share of any rank, so that all ranks choose alike.
  SortShuffleManager(const Config& config, const Log& log, BlockAccess access, std::size_t share_bytes)
      : config_(config), log_(log), access_(access), share_bytes_(share_bytes) {}

  [[nodiscard]] ShuffleHandle register_shuffle(ShuffleDependency dependency) const;

  /// Removes this rank's outputs and what its tracker knows.
  void unregister_shuffle(ShuffleId shuffle) const;

  /// Finishes `writer`, and makes what it wrote the map's output.
  [[nodiscard]] MapStatus commit(const TaskResources& task, ShuffleWriter& writer) const;

  /// Without `maps`, it reads from all.
  [[nodiscard]] std::unique_ptr<RecordStream> get_reader(const TaskResources& task, const ShuffleHandle& handle,
                                                         IdRange partitions, std::optional<IdRange> maps = {}) const;

  /// Reads blocks as they were written.
  [[nodiscard]] std::unique_ptr<RecordStream> read_blocks(const TaskResources& task, const BlockRange& range) const;

  [[nodiscard]] const BlockAccess& access() const { return access_; }
  [[nodiscard]] MapOutputStore& store() const { return access_.store; }

 private:
  const Config& config_;
  const Log& log_;
  const BlockAccess access_;
  const std::size_t share_bytes_;
};

}  // namespace faro::detail
