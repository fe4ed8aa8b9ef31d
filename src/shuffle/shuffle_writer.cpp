#include "shuffle/shuffle_writer.hpp"

#include <utility>

#include "shuffle/map_status.hpp"
#include "sort/external_sorter.hpp"
#include "sort/packed_record_buffer.hpp"
#include "sort/partitioned_frame_buffer.hpp"
#include "sort/spilling_buffer.hpp"

namespace faro::detail {
namespace {

std::unique_ptr<RecordBuffer> make_buffer(const TaskResources& task, WriterKind kind, int partitions) {
  if (kind == WriterKind::kBypass) return std::make_unique<PartitionedFrameBuffer>(task, partitions);
  return std::make_unique<PackedRecordBuffer>(partitions);
}

/// The partition sizes are on the heap, in a vector that doubles.
Buffer reserve_sizes(const TaskResources& task, const ShuffleDependency& dependency) {
  return task.memory.reserve(2 * sizeof(std::uint64_t) * static_cast<std::size_t>(dependency.partitions));
}

/// The bypass and serialized writers differ only in how memory holds the records. Their spills merge by copying.
class UnsortedShuffleWriter final : public ShuffleWriter {
 public:
  UnsortedShuffleWriter(const TaskResources& task, const ShuffleHandle& handle, int map)
      : codec_(handle.dependency.codec),
        sizes_(reserve_sizes(task, handle.dependency)),
        partitioner_(handle.dependency.make_partitioner(map)),
        buffer_(make_buffer(task, handle.writer, handle.dependency.partitions)),
        spilling_(task, handle.dependency.spill_codec, *buffer_, {}) {}

  void write(RecordBatch batch) override {
    partitioner_->assign(batch);
    spilling_.insert_all(batch);
  }

  PartitionedFile finish() override { return spilling_.write_partitioned_file(codec_, Order::kArrival); }

 private:
  const Codec codec_;
  const Buffer sizes_;
  const std::unique_ptr<Partitioner> partitioner_;
  const std::unique_ptr<RecordBuffer> buffer_;
  SpillingBuffer spilling_;
};

class SortShuffleWriter final : public ShuffleWriter {
 public:
  SortShuffleWriter(const TaskResources& task, const ShuffleHandle& handle, int map)
      : codec_(handle.dependency.codec),
        sizes_(reserve_sizes(task, handle.dependency)),
        partitioner_(handle.dependency.make_partitioner(map)),
        uncombined_(handle.map_side_combine()
                        ? make_buffer(task, handle.uncombined_writer, handle.dependency.partitions)
                        : nullptr),
        sorter_(task, {.partitioner = partitioner_.get(),
                       .aggregator = handle.dependency.reduction.aggregator.get(),
                       .spill_codec = handle.dependency.spill_codec,
                       .uncombined = uncombined_.get(),
                       .prefers_small_table = handle.dependency.is_local && handle.dependency.codec == Codec::kNone,
                       .trials = handle.trials.get()}) {}

  void write(RecordBatch batch) override { sorter_.insert_all(batch); }

  PartitionedFile finish() override {
    PartitionedFile file = sorter_.write_partitioned_file(codec_);
    // How much was combined depends on the memory that was free, and makes no difference to a reducer.
    if (uncombined_) file.frames.digest = MapStatus::kAnyDigest;
    return file;
  }

 private:
  const Codec codec_;
  const Buffer sizes_;
  const std::unique_ptr<Partitioner> partitioner_;
  const std::unique_ptr<RecordBuffer> uncombined_;
  ExternalSorter sorter_;
};

}  // namespace

std::unique_ptr<ShuffleWriter> make_shuffle_writer(const TaskResources& task, const ShuffleHandle& handle, int map) {
  if (handle.writer == WriterKind::kSort) return std::make_unique<SortShuffleWriter>(task, handle, map);
  return std::make_unique<UnsortedShuffleWriter>(task, handle, map);
}

SpoolWriter::SpoolWriter(const TaskResources& task, Codec codec)
    : task_(task), frames_(task.memory, task.scratch, task.limits.frame_records) {
  frames_.begin_file(codec, &partition_bytes_);
}

void SpoolWriter::write(RecordBatch batch) {
  task_.throw_if_cancelled();
  for (RecordView& record : batch) record.route = partition_;
  frames_.write(batch);
}

PartitionedFile SpoolWriter::finish() {
  FrameFile frames = frames_.end_file();
  return {std::move(frames), std::move(partition_bytes_)};
}

}  // namespace faro::detail
