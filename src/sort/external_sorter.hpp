#pragma once

#include <memory>

#include "sort/partitioner.hpp"
#include "sort/sorted_records.hpp"
#include "sort/spilling_buffer.hpp"

namespace faro::detail {

/// Partitions, and on request sorts, more records than fit in memory. Write them all, and then either pass them on as a
/// map output or read them back. Equal keys keep their order of arrival.
class ExternalSorter : public RecordSink {
 public:
  struct Options {
    /// Without one, everything is in partition 0. It must outlive the sorter.
    Partitioner* partitioner = nullptr;
    Order order = Order::kArrival;
    Codec spill_codec = Codec::kNone;
  };

  ExternalSorter(const TaskResources& task, const Options& options);

  void write(RecordBatch batch) override;

  [[nodiscard]] virtual FrameTotals write_partitioned(Codec codec, PartitionedSink& sink);

  /// The records, from memory and spills, which must be merged by key. It must not outlive the sorter.
  [[nodiscard]] std::unique_ptr<RecordStream> read();

 protected:
  ExternalSorter(const TaskResources& task, const Options& options, std::unique_ptr<SortableBuffer> buffer,
                 MergeRule rule);

  [[nodiscard]] const TaskResources& task() const { return task_; }
  [[nodiscard]] SortableBuffer& buffer() const { return *buffer_; }
  [[nodiscard]] SpillingBuffer& spilling() { return spilling_; }

 private:
  const TaskResources& task_;
  const Options options_;
  const MergeRule rule_;
  const std::unique_ptr<SortableBuffer> buffer_;
  SpillingBuffer spilling_;
};

}  // namespace faro::detail
