#pragma once

#include <memory>

#include "shuffle/shuffle_dependency.hpp"
#include "sort/task_resources.hpp"
#include "store/map_output_writer.hpp"

namespace faro::detail {

/// Turns one map task's records into frames, in partition order, for the store.
class ShuffleWriter : public RecordSink {
 public:
  /// Writes what it still holds to output().
  [[nodiscard]] virtual FrameTotals finish() = 0;
  [[nodiscard]] MapOutputWriter& output() { return output_; }

 protected:
  ShuffleWriter(const TaskResources& task, MapOutputStore& store, const OutputName& name)
      : output_(task, store, name) {}

 private:
  MapOutputWriter output_;
};

/// The handle's writer. The arguments must outlive it.
///
/// - BypassMergeSort appends each record to its partition's chain of frames.
/// - Serialized copies records to pages, and sorts 8-byte words by partition.
/// - Sort uses an ExternalSorter, and alone can combine.
[[nodiscard]] std::unique_ptr<ShuffleWriter> make_shuffle_writer(const TaskResources& task, MapOutputStore& store,
                                                                 const ShuffleHandle& handle, int map);

/// Writes records that are in partition order already, straight to the store. It is how faro keeps anything
/// for a later task on any rank: a cache, a decoded stream, a part of an ordered output.
class SpoolWriter final : public ShuffleWriter {
 public:
  SpoolWriter(const TaskResources& task, MapOutputStore& store, MapOutputId id, Codec codec);

  /// The records that follow go to the next partition.
  void next_partition() { ++partition_; }

  void write(RecordBatch batch) override;
  FrameTotals finish() override { return frames_.end_output(); }

 private:
  const TaskResources& task_;
  FrameWriter frames_;
  std::uint32_t partition_ = 0;
};

}  // namespace faro::detail
