#pragma once

#include <memory>

#include "shuffle/index_shuffle_block_resolver.hpp"
#include "shuffle/shuffle_dependency.hpp"
#include "sort/spill_set.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail {

/// Turns one map task's records into one file of partitions.
class ShuffleWriter : public RecordSink {
 public:
  [[nodiscard]] virtual PartitionedFile finish() = 0;
  [[nodiscard]] virtual OutputKind kind() const { return OutputKind::kShuffle; }
};

/// The handle's writer. Both arguments must outlive it.
///
/// - BypassMergeSort appends each record to its partition's chain of frames.
/// - Serialized copies records to pages, and sorts 8-byte words by partition.
/// - Sort uses an ExternalSorter, and alone can combine.
[[nodiscard]] std::unique_ptr<ShuffleWriter> make_shuffle_writer(const TaskResources& task, const ShuffleHandle& handle,
                                                                 int map);

/// Writes records that are in partition order already, straight to the file. It is how faro keeps anything in scratch
/// for a later task on any rank: a cache, a decoded stream, a part of an ordered output.
class SpoolWriter final : public ShuffleWriter {
 public:
  SpoolWriter(const TaskResources& task, Codec codec);

  /// The records that follow go to the next partition.
  void next_partition() { ++partition_; }

  void write(RecordBatch batch) override;
  PartitionedFile finish() override;
  [[nodiscard]] OutputKind kind() const override { return OutputKind::kSpool; }

 private:
  const TaskResources& task_;
  FrameWriter frames_;
  std::vector<std::uint64_t> partition_bytes_;
  std::uint32_t partition_ = 0;
};

}  // namespace faro::detail
