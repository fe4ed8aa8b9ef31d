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
  SortShuffleManager(const Config& config, const Log& log, BlockStore store, std::size_t share_bytes)
      : config_(config), log_(log), store_(store), share_bytes_(share_bytes) {}

  [[nodiscard]] ShuffleHandle register_shuffle(ShuffleDependency dependency) const;

  /// Removes this rank's files and what its tracker knows.
  void unregister_shuffle(ShuffleId shuffle) const;

  /// Finishes `writer`, and makes its file the map's output. The index has at least `partitions` entries. An empty
  /// output leaves no files.
  [[nodiscard]] MapStatus commit(const TaskResources& task, ShuffleWriter& writer, ShuffleId shuffle, int map,
                                 int partitions) const;

  /// Without `maps`, it reads from all, and may then read through a `band`: see BandCache::open().
  [[nodiscard]] std::unique_ptr<RecordStream> get_reader(const TaskResources& task, const ShuffleHandle& handle,
                                                         IdRange partitions, std::optional<IdRange> maps = {},
                                                         std::optional<IdRange> band = {}) const;

  /// Reads blocks as they were written.
  [[nodiscard]] std::unique_ptr<RecordStream> read_blocks(const TaskResources& task, const BlockRange& range) const;

  [[nodiscard]] const BlockStore& store() const { return store_; }

 private:
  const Config& config_;
  const Log& log_;
  const BlockStore store_;
  const std::size_t share_bytes_;
};

}  // namespace faro::detail
