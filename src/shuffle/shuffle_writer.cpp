#include "shuffle/shuffle_writer.hpp"

#include <utility>

#include "aggregate/external_append_only_map.hpp"
#include "shuffle/map_status.hpp"
#include "sort/packed_record_buffer.hpp"
#include "sort/partitioned_frame_buffer.hpp"
#include "sort/spilling_buffer.hpp"

namespace faro::detail {
namespace {

std::unique_ptr<RecordBuffer> make_buffer(const TaskResources& task, WriterKind kind, int partitions) {
  if (kind == WriterKind::kBypass) return std::make_unique<PartitionedFrameBuffer>(task, partitions);
  return std::make_unique<PackedRecordBuffer>(partitions);
}

OutputName name_of(const ShuffleHandle& handle, int map) {
  return {handle.dependency.id, map, OutputKind::kShuffle, handle.dependency.partitions};
}

/// The partition sizes are on the heap, in a vector that doubles.
Buffer reserve_sizes(const TaskResources& task, const ShuffleDependency& dependency) {
  return task.memory.reserve(2 * sizeof(std::uint64_t) * static_cast<std::size_t>(dependency.partitions));
}

/// The bypass and serialized writers differ only in how memory holds the records. Their spills merge by copying.
class UnsortedShuffleWriter final : public ShuffleWriter {
 public:
  UnsortedShuffleWriter(const TaskResources& task, MapOutputStore& store, const ShuffleHandle& handle, int map)
      : ShuffleWriter(task, store, name_of(handle, map)),
        codec_(handle.dependency.codec),
        sizes_(reserve_sizes(task, handle.dependency)),
        partitioner_(handle.dependency.make_partitioner(map)),
        buffer_(make_buffer(task, handle.writer, handle.dependency.partitions)),
        spilling_(task, handle.dependency.spill_codec, *buffer_, {}) {}

  void write(RecordBatch batch) override {
    partitioner_->assign(batch);
    spilling_.insert_all(batch);
  }

  FrameTotals finish() override { return spilling_.write_partitioned(codec_, output(), Order::kArrival); }

 private:
  const Codec codec_;
  const Buffer sizes_;
  const std::unique_ptr<Partitioner> partitioner_;
  const std::unique_ptr<RecordBuffer> buffer_;
  SpillingBuffer spilling_;
};

class SortShuffleWriter final : public ShuffleWriter {
 public:
  SortShuffleWriter(const TaskResources& task, MapOutputStore& store, const ShuffleHandle& handle, int map)
      : ShuffleWriter(task, store, name_of(handle, map)),
        codec_(handle.dependency.codec),
        sizes_(reserve_sizes(task, handle.dependency)),
        partitioner_(handle.dependency.make_partitioner(map)),
        uncombined_(handle.map_side_combine()
                        ? make_buffer(task, handle.uncombined_writer, handle.dependency.partitions)
                        : nullptr),
        sorter_(
            make_sorter(task, handle.dependency.reduction.aggregator.get(),
                        {.partitioner = partitioner_.get(), .spill_codec = handle.dependency.spill_codec},
                        {.uncombined = uncombined_.get(),
                         .prefers_small_table = handle.dependency.is_local && handle.dependency.codec == Codec::kNone,
                         .trials = handle.trials.get()})) {}

  void write(RecordBatch batch) override { sorter_->write(batch); }

  FrameTotals finish() override {
    FrameTotals totals = sorter_->write_partitioned(codec_, output());
    // How much was combined depends on the memory that was free, and makes no difference to a reducer.
    if (uncombined_) totals.digest = MapStatus::kAnyDigest;
    return totals;
  }

 private:
  const Codec codec_;
  const Buffer sizes_;
  const std::unique_ptr<Partitioner> partitioner_;
  const std::unique_ptr<RecordBuffer> uncombined_;
  const std::unique_ptr<ExternalSorter> sorter_;
};

}  // namespace

std::unique_ptr<ShuffleWriter> make_shuffle_writer(const TaskResources& task, MapOutputStore& store,
                                                   const ShuffleHandle& handle, int map) {
  if (handle.writer == WriterKind::kSort) return std::make_unique<SortShuffleWriter>(task, store, handle, map);
  return std::make_unique<UnsortedShuffleWriter>(task, store, handle, map);
}

SpoolWriter::SpoolWriter(const TaskResources& task, MapOutputStore& store, MapOutputId id, Codec codec)
    : ShuffleWriter(task, store, {id.shuffle, id.map, OutputKind::kSpool}),
      task_(task),
      frames_(task.memory, task.scratch, task.limits.frame_records) {
  frames_.begin_output(codec, output());
}

void SpoolWriter::write(RecordBatch batch) {
  task_.throw_if_cancelled();
  for (RecordView& record : batch) record.route = partition_;
  frames_.write(batch);
}

}  // namespace faro::detail
